use std::io::Write;

use quietbeam::error::Code;

use super::*;

/// Rows with x from `first` in steps of 1.
fn run(first: usize, count: usize) -> String {
    (first..first + count).map(|x| format!("{x} {}.5\n", x * 7 % 11)).collect()
}

#[test]
fn every_dialect_gives_the_same_scan() {
    let dialects = [
        rows("{x} {y}\n"),
        rows("{x},{y}\r\n"),
        rows("{x}\t{y}\r"),
        rows("  {x}\t   {y}  \n\n"),
        rows("{x}\t\t{y}\n"),
        rows("\t{x}\t{y}\n"),
        rows("{x}, {y},\n"),
        rows("{x} | {y}\n"),
        rows("\"{x}\",\"{y}\"\n"),
        rows("\"{x}\" \"{y}\"\n"),
        rows("\"{x}\",\"{y}\"\n").replace('.', ","),
        rows("{x};{y}\n").replace('.', ","),
        rows("{x} {y}\n").replace('.', ","),
        rows("{x}D0 +{y}.E+00\n"),
        rows("{x},{y}\n").replace("10.5", "１０．５"),
        rows("{x} {y} # fine\n"),
        rows("{x},{y},\"good, 2\"\n"),
        rows("{x}\t{y}\n").replace("1200", "1,200").replace("3400", "3,400"),
        rows("{x};{y}\n").replace('.', ",").replace("1200", "1.200").replace("3400", "3\u{a0}400"),
    ];
    for text in dialects {
        assert_eq!(read_sample(&text, "").sigma, None, "{text}");
    }
}

#[test]
fn headers_and_footers_are_not_data() {
    let plain = rows("{x} {y}\n");
    for text in [
        format!("Probe 7, 20 °C\n\n{plain}END\n\x1a"),
        format!("# a 5\" detector\n! 1 2\n% 3 4\n{plain}# 5 6\n"),
        format!("5 0 0 0 1\n0 0 0\n3 (F12.5,E16.6)\n{plain}range-from: 28\n"),
        format!("{}{plain}", "motor = 1.5\n".repeat(300)),
        format!("```\n{plain}```\n"),
        format!("5 1\n{plain}"),
        format!("0,1\n{}", rows("{x},{y}\n")),
        format!("sep=;\nReport;\n;\nx;y\n{}Total;6120\n;\n", rows("{x};{y}\n")),
        plain.replace("11 560", "\n# beam refilled\n11 560"),
        plain.replace("11 560", "angle counts\n11 560"),
    ] {
        read_sample(text, "");
    }
    assert_eq!(read(format!("Wavelengths\n1.540 1.544\nData\n{}", run(10, 50)), "").y.len(), 50);
}

#[test]
fn encodings_and_gzip_are_undone() {
    let text = format!("2θ\tI\n{}", rows("{x}\t{y}\n"));
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    for file in [format!("\u{feff}{text}").into_bytes(), utf16, gzip.finish().unwrap()] {
        assert_eq!(read_sample(file, "").meta["x_label"], "2θ");
    }
    read_sample([b"Z\xe4hlrate\n", rows("{x} {y}\n").as_bytes()].concat(), "");
}

#[test]
fn labels_settle_the_columns() {
    for (header, row, has_sigma) in [
        ("", "{x} {y} 3", true),
        ("Sample:   c= 0 mg/ml  Code:", "{x} {y} 3", true),
        ("x,y,truth", "{x},{y},4", false),
        ("# Q (1/A) I(Q) Error dQ", "{x} {y} 3 4", true),
        ("#L r G(r) dr dG(r)", "{x} {y} 4 3", true),
        ("angle,counts,xerr,yerr", "{x},{y},4,3", true),
        ("# X , Y , E", "{x},{y},3", true),
        ("The 5 columns are | Q | I(Q) | std. dev. I(Q) | sigmaQ | meanQ |", "{x} {y} 3 4 5", true),
        ("Angle,TimePerStep,Intensity,ESD", "{x},4,{y},3", true),
        ("SIGMA,Intensity,Angle", "3,{y},{x}", true),
        ("detector,energy", "{y},{x}", false),
        ("sample,angle,counts", "quartz,{x},{y}", false),
        ("x,y,sigma", "{x},{y},", false),
        ("x,y,sigma,Remarks", "{x},{y},3,checked", true),
        ("T,sigma", "{x},{y}", false),
    ] {
        let scan = read_sample(format!("{header}\n{}", rows(&format!("{row}\n"))), "");
        assert_eq!(scan.sigma, has_sigma.then(|| vec![3.0; 5].into()), "{header}");
    }
}

#[test]
fn the_index_of_a_data_frame_is_not_x() {
    for (header, first, separator) in [(",motor,det", 0, ","), ("\"x\" \"y\"", 1, " "), ("No.;angle;det", 1, ";")] {
        let lines = X.iter().zip(Y).zip(first..).map(|((x, y), i)| format!("{i}{separator}{x}{separator}{y}\n"));
        assert_eq!(read_sample(format!("{header}\n{}", lines.collect::<String>()), "").sigma, None);
    }
}

#[test]
fn labels_units_and_title_are_kept() {
    let meta = read_sample(format!("# Title: quartz\nmotor,det\nmm,counts\n{}", rows("{x},{y}\n")), "").meta;
    assert_eq!([&meta["title"], &meta["x_label"], &meta["y_label"]], ["quartz", "motor (mm)", "det (counts)"]);
    assert_eq!(read_sample(sample("scan.chi"), "").meta["x_label"], "2-Theta Angle (Degrees)");
    assert_eq!(read_sample(sample("scan.csv"), "").sigma.unwrap()[0], 34.6);
}

#[test]
fn missing_values_keep_their_rows() {
    for word in ["", "NaN", "inf", "n/a", "#DIV/0!", "-1.#IND", "*****"] {
        let scan = read(rows("{x},{y}\n").replace("560", word), "");
        assert_close(&scan.y, &[1200.0, 3400.0, f64::NAN, 70.0, 890.0]);
        assert_eq!(*read(rows("{x},{y}\n").replacen("10", word, 1), "").y, Y);
    }
}

#[test]
fn one_column_is_counted_from_zero() {
    let scan = read(format!("counts\n{}", rows("{y}\n")), "");
    assert_eq!((&scan.x[..], &scan.y[..]), (&[0.0, 1.0, 2.0, 3.0, 4.0][..], &Y[..]));
}

#[test]
fn a_damaged_row_is_named_wherever_it_is() {
    for (y, line) in [("1200", "line 2,"), ("3400", "line 3,"), ("560", "line 4,"), ("890", "line 6,")] {
        let text = format!("x,y\r\n{}", rows("{x},{y}\r\n"));
        assert_refused(text.replace(y, &format!("about {y}")), "", Code::Malformed, line);
        assert_refused(text.replace(y, &format!("{y},7")), "", Code::Malformed, line);
    }
    assert_refused(rows("{x},{y}\n").replacen("10,", "about 10,", 1), "", Code::Malformed, "line 1,");
    assert_refused("(2),5\n(1),6\n0,7\n1,8\n2,9\n", "", Code::Malformed, "line 2,");
    assert_refused(rows("{x},\n"), "", Code::InvalidValue, "empty");
    assert_refused(rows("{x} {y} 3\n") + "1", "", Code::Malformed, "line 6,");
    assert_refused(sample("scan.chi").replace("  5\n", "  9\n"), "", Code::Malformed, "declares 9 points");
}

#[test]
fn several_scans_in_one_text_are_not_merged() {
    for gap in ["\n", "# next\n", "Second scan\nx y\n", "2\n"] {
        let text = format!("{}{gap}{}", run(1, 30), run(1, 40));
        assert_refused(&text, "", Code::Ambiguous, "2 scans");
        assert_eq!(read(&text, "scan=last").y.len(), 40);
    }
    let two_widths = format!("{}Fitted\nr p error\n{}", run(1, 40), run(1, 30).replace('\n', " 3\n"));
    assert_refused(&two_widths, "", Code::Ambiguous, "2 scans");
    assert_eq!(["scan=1", "scan=2"].map(|query| read(&two_widths, query).y.len()), [40, 30]);
    assert_eq!(read(run(1, 30) + &run(1, 30), "").y.len(), 60, "sweeps with nothing between them are one scan");
}

#[test]
fn what_could_be_read_two_ways_is_refused() {
    assert_refused(rows("{x} {y} 3 4\n"), "", Code::Ambiguous, "y_column");
    assert_refused(format!("x,y1,s1,y2,s2\n{}", rows("{x},{y},3,4,5\n")), "", Code::Ambiguous, "4 `y2`");
    assert_refused(rows("{x},{y} cps,3\n"), "", Code::Ambiguous, "y_column");
    assert_refused(rows("{x},{y} cps\n"), "", Code::Ambiguous, "no plain numbers");
    assert_refused(rows("2024-01-31,{y},3\n"), "", Code::Ambiguous, "x_column");
    assert_refused("1\t1,200\n2\t3,400\n3\t560\n", "", Code::Ambiguous, "decimals or thousands");
    assert_refused("3,25\n3,5\n2,75\n3,125\n2,5\n", "", Code::Ambiguous, "decimal comma");
    assert_eq!(*read("10,000\t7\n10,125\t8\n", "").x, [10.0, 10.125]);
}

#[test]
fn what_is_no_table_is_refused_by_name() {
    assert_refused(rows("{x},{y}"), "", Code::Malformed, "--data-binary");
    assert_refused(" \n", "", Code::Malformed, "empty");
    assert_refused("x,y\n", "", Code::Malformed, "no rows of numbers");
    assert_refused("VAMAS Surface Chemical Analysis\n1\n2\n3\n", "", Code::UnsupportedFormat, "VAMAS");
    assert_refused(b"II*\0\x08\0\0\0", "", Code::UnsupportedFormat, "TIFF");
    assert_refused((0..=255).collect::<Vec<u8>>(), "", Code::UnsupportedFormat, "binary");
}

#[test]
fn limits_hold() {
    assert_refused("1\n".repeat(2_000_001), "", Code::TooLarge, "2000000 points");
    assert_refused(("1 ".repeat(10_001) + "\n").repeat(2), "", Code::TooLarge, "10000 columns");
}

#[test]
fn labels_may_have_a_line_each_or_two_words() {
    for header in [
        "# Column 1: energy\n# Column 2: I0\n# Column 3: counts\n",
        "%d\n Col 1 tth DOUBLE\n Col 2 monitor DOUBLE\n Col 3 counts DOUBLE\n",
        "# Two Theta Monitor Counts\n",
    ] {
        assert_eq!(read_sample(format!("{header}{}", rows("{x} 5000 {y}\n")), "").sigma, None);
    }
}

#[test]
fn a_data_frame_with_unnamed_columns_loses_its_header_and_index() {
    let body: String = (0..5).map(|row| format!("{row},{},{}\n", X[row], Y[row])).collect();
    assert_eq!(read_sample(format!(",0,1\n{body}"), "").sigma, None);
}

#[test]
fn a_start_step_and_end_give_a_single_column_its_positions() {
    read_sample(format!("10.0 0.5 12.0 quartz\n{}", rows("{y}\n")), "");
}

#[test]
fn an_error_in_per_cent_is_no_sigma() {
    assert_eq!(read_sample(format!("x,counts,error (%)\n{}", rows("{x},{y},3\n")), "").sigma, None);
    assert!(read_sample(format!("x,T (%),error (%)\n{}", rows("{x},{y},3\n")), "").sigma.is_some());
}

#[test]
fn points_that_may_part_thousands_are_refused() {
    assert_refused("Kanal;Impulse\n0;811\n1;928\n2;3.804\n3;1.020\n4;830\n", "", Code::Ambiguous, "thousands");
    assert_eq!(read("0;1.811\n1;999\n2;999\n3;1.020\n4;1.830\n", "").y[1], 999.0);
}
