use quietbeam::error::Code;

use super::*;

const ATTENUATION: [f64; 5] = [1.0, 100.0, 1.0, 1.0, 1.0];

/// The sample up to where `text` first occurs.
fn cut_at(name: &str, text: &str) -> String {
    sample(name).split_once(text).unwrap().0.to_owned()
}

#[test]
fn the_content_decides_the_format_whatever_the_line_ends() {
    for (name, query, format) in [
        ("scan.xdi", "", "xdi"),
        ("scan.ort", "scan=2", "orso"),
        ("scan.spec", "scan=1.2", "spec"),
        ("scan.gsas", "scan=1", "gsas"),
        ("scan.xrdml", "scan=1", "xrdml"),
        ("scan.ras", "", "ras"),
        ("scan.uxd", "scan=1", "uxd"),
        ("scan.jdx", "scan=1", "jcamp"),
        ("scan.cif", "scan=1", "pdcif"),
    ] {
        for end in ["\n", "\r\n", "\r", " \n", "\n\n"] {
            let text = format!("\u{feff}{}", sample(name).replace('\n', end));
            assert_eq!(read_sample(text, query).source.unwrap().format, format);
        }
    }
}

#[test]
fn xdi_reads_the_absorption_and_never_i0() {
    let scan = read_sample(sample("scan.xdi"), "");
    assert_eq!([&scan.meta["title"], &scan.meta["x_label"]], ["foil", "energy (eV)"]);
    assert_eq!(scan.sigma, None);
    read_sample(sample("scan.xdi").replace("# energy", "energy"), "");
    assert_refused(sample("scan.xdi").replace("i0", "mufluor"), "", Code::Ambiguous, "mufluor");
    assert_refused(sample("scan.xdi").replace("mutrans", "itrans"), "", Code::Ambiguous, "y_column");
}

#[test]
fn orso_finds_sigma_by_error_of() {
    let scan = read_sample(sample("scan.ort").replace("ORSO ", "ORSO\u{a0}"), "scan=down");
    assert_close(&scan.sigma.unwrap(), &[2.0; 5]);
    assert_eq!([&scan.meta["title"], &scan.meta["x_label"]], ["film", "Qz (1/nm)"]);
}

#[test]
fn spec_scans_go_by_their_own_numbers() {
    let file = sample("scan.spec");
    assert_eq!(*read(&file, "scan=1.1").y, [5.0, 6.0]);
    assert_eq!(read_sample(&file, "scan=1.2&x_column=Two Theta&y_column=det").sigma, None);
    read_sample(format!("Saved by hand\n{file}"), "scan=1.2");
    assert_refused(&file, "scan=1", Code::Ambiguous, "1.2 `ascan  tth");
    assert_refused(&file, "scan=2", Code::InvalidValue, "no points");
    assert_refused(&file, "scan=4", Code::InvalidValue, "no scan `4`");
    let spectrum = read(&file, "scan=last");
    assert_eq!((spectrum.x[0], &spectrum.y[..]), (2.0, &Y[..]));
}

#[test]
fn a_pair_distribution_function_is_not_spec() {
    for header in ["", "wavelength = 0.2\n#### start data\n"] {
        let text = format!("{header}#S 1\n#L r G(r) dr dG(r)\n{}", rows("{x} {y} 0 3\n"));
        assert_eq!(read_sample(text, "").sigma.unwrap()[0], 3.0);
    }
}

#[test]
fn gsas_records_and_binnings() {
    let file = sample("scan.gsas");
    let counters = read_sample(&file, "scan=1");
    assert_eq!((counters.sigma, counters.gain), (None, Some(vec![1.0, 1.0, 0.5, 0.1, 1.0].into())));
    for query in ["scan=2", "scan=3"] {
        assert_eq!(*read_sample(&file, query).sigma.unwrap(), [35.0, 58.0, 24.0, 8.0, 30.0]);
    }
    assert_close(&read(&file, "scan=4").x, &[1000.0, 1100.0, 1210.0]);
    assert_close(&read(&file, "scan=5").x, &[100.0, 101.0, 102.0, 104.0]);
    assert_close(&read(&file, "scan=6").x, &[1000.0, 1010.0]);
    assert_refused(&file, "scan=7", Code::UnsupportedFormat, "RALF");
    assert_refused(file.replace("5 CONS", "5 NEW"), "scan=3", Code::UnsupportedFormat, "`NEW`");
    read_sample("title\nBANK 1 5 1 CONST 1000 50 0 0 STD\n1200 3400 560 70 890\n", "");
}

#[test]
fn attenuator_factors_are_applied_once_and_kept_as_gain() {
    for (name, query) in [("scan.xrdml", "scan=1"), ("scan.xrdml", "scan=2"), ("scan.ras", "")] {
        let scan = read_sample(sample(name), query);
        assert_eq!((scan.gain, scan.sigma, scan.exposure), (Some(ATTENUATION.to_vec().into()), None, None));
    }
}

#[test]
fn xrdml_gives_its_axis_title_and_times() {
    let scan = read_sample(sample("scan.xrdml"), "scan=2&exposure_column=time");
    assert_eq!([&scan.meta["title"], &scan.meta["x_label"]], ["Si & Ge", "Omega (deg)"]);
    assert_eq!(*scan.exposure.unwrap(), [1.0, 1.0, 2.0, 2.0, 2.0]);
    assert_refused(sample("scan.xrdml").replace("1 100 1 1 1", "1 100"), "scan=1", Code::Malformed, "attenuation");
}

#[test]
fn xml_entities_and_deep_nesting_are_refused() {
    let file = sample("scan.xrdml");
    let doctype = "?>\n<!DOCTYPE x [<!ENTITY e SYSTEM \"other.txt\">]>";
    assert_refused(file.replace("?>", doctype).replace("&amp;", "&e;"), "scan=1", Code::Malformed, "DOCTYPE");
    assert_refused(file.replace("<id/>", &"<a>".repeat(100_000)), "scan=1", Code::TooLarge, "deep");
}

#[test]
fn uxd_blocks_of_every_kind() {
    assert_eq!(read_sample(sample("scan.uxd"), "scan=2").gain, None);
    let rates = read_sample(sample("scan.uxd"), "scan=3");
    assert_eq!((rates.gain.unwrap()[0], &rates.meta["x_label"]), (0.25, &"PHI (deg)".into()));
    read_sample(format!("_FILEVERSION = 3\n_START = 10\n_STEPSIZE = 0.5\n; Cnt1_D1\n{}", rows("{y}\n")), "");
}

#[test]
fn spectra_count_channels_from_zero() {
    for (name, query) in [("amptek.mca", ""), ("epics.mca", "scan=2&"), ("scan.spe", "")] {
        let scan = read(sample(name), &format!("{query}exposure_column=time"));
        assert_eq!((scan.x[0], &scan.y[..], scan.exposure.unwrap()[0]), (0.0, &Y[..], 2.0), "{name}");
    }
}

#[test]
fn jcamp_in_every_compression() {
    for query in ["scan=plain", "scan=differences", "scan=pairs"] {
        read_sample(sample("scan.jdx"), query);
    }
    assert_eq!(*read(sample("scan.jdx"), "scan=repeats").y, [-1.0, -1.0, -1.0, 0.0, 1.0, 2.0, -2.0]);
    assert_refused(sample("scan.jdx").replace("11E60", "11E61"), "scan=2", Code::Malformed, "line above");
    assert_refused(sample("scan.jdx").replace("JU", "Js99999999999"), "scan=4", Code::TooLarge, "points");
}

#[test]
fn pdcif_uncertainties_count_in_the_last_digit() {
    assert_close(&read_sample(sample("scan.cif"), "scan=range").sigma.unwrap(), &[35.0, 100.0, 2.5, 8.0, 30.0]);
    assert_eq!(read_sample(sample("scan.cif"), "scan=2").sigma, None);
    assert_refused("data_x\nloop_\n_atom_site_label\nC1\n", "", Code::UnsupportedFormat, "powder pattern");
}

#[test]
fn a_cut_is_refused_where_the_format_shows_it() {
    for (name, at, query) in [
        ("scan.gsas", "10    70", ""),
        ("scan.gsas", "90 0 ", ""),
        ("scan.gsas", "1150 70", "scan=3"),
        ("scan.xrdml", " 70 890", ""),
        ("scan.ras", "11.5", ""),
        ("scan.spec", " 890 890", "scan=1.2"),
        ("scan.spec", " 70 890", "scan=3"),
        ("scan.xdi", "   890", ""),
        ("scan.uxd", " 890", ""),
        ("amptek.mca", "890", ""),
        ("epics.mca", "5 890", "scan=1"),
        ("scan.spe", "70.", ""),
        ("scan.jdx", "11.5", ""),
        ("scan.cif", "70(8)", ""),
    ] {
        assert_refused(cut_at(name, at), query, Code::Malformed, "");
    }
}
