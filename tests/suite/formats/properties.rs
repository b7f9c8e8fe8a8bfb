use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn all_files() -> Vec<Vec<u8>> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/formats/samples")).unwrap();
    let mut files: Vec<Vec<u8>> = folder.map(|entry| std::fs::read(entry.unwrap().path()).unwrap()).collect();
    files.sort();
    files.extend(binary::files());
    files
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn any_table_in_any_dialect_comes_back_exactly(
        table in prop::collection::vec(prop::array::uniform3(prop::num::f64::NORMAL), 1..150),
        (separator, mark) in select(vec![(" ", "."), ("\t", "."), (",", "."), (", ", "."), (";", ","), ("\t", ","), ("  ", ",")]),
        end in select(vec!["\n", "\r\n", "\r"]),
        header in select(vec!["", "# 1 2 3\n", "Run 5 of 7\n\n", "wavelength = 1.54\n4 5\nx y sigma\n"]),
        is_quoted in any::<bool>(),
    ) {
        let cell = |value: f64| {
            let number = format!("{value:.16e}").replace('.', mark);
            if is_quoted { format!("\"{number}\"") } else { number }
        };
        let text: String = table.iter().map(|row| row.map(cell).join(separator) + end).collect();
        let scan = read(format!("{header}{text}"), "");
        let sigma = scan.sigma.unwrap();
        prop_assert_eq!((0..sigma.len()).map(|i| [scan.x[i], scan.y[i], sigma[i]]).collect::<Vec<_>>(), table);
    }
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn a_corrupted_file_is_read_whole_or_refused(
        mut file in select(all_files()),
        edits in prop::collection::vec((any::<Index>(), any::<u8>()), 1..5),
    ) {
        for (at, byte) in edits {
            *at.get_mut(&mut file) = byte;
        }
        match formats::inspect(&file, &Selection::default()) {
            Ok(inventory) => for listed in inventory.scans.iter().filter(|listed| listed.source.is_some()) {
                if let Ok(scan) = try_read(&file, &format!("scan={}", listed.scan)) {
                    prop_assert!(scan.validated().is_ok());
                }
            },
            Err(error) => prop_assert!(error.code.status_and_title().0 < 500, "{error:?}"),
        }
    }
}
