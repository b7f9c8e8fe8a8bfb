use std::io::{Cursor, Write};

use quietbeam::error::Code;
use zip::write::SimpleFileOptions;

use super::*;

/// So many zero bytes, with fields at their offsets.
fn header(length: usize, fields: &[(usize, &[u8])]) -> Vec<u8> {
    let mut bytes = vec![0; length];
    for (at, field) in fields {
        bytes[*at..][..field.len()].copy_from_slice(field);
    }
    bytes
}

/// The sample's counts, each followed by `extra` for its x.
fn records(extra: impl Fn(f64) -> Vec<u8>) -> Vec<u8> {
    X.iter().zip(Y).flat_map(|(&x, y)| [(y as f32).to_le_bytes().to_vec(), extra(x)].concat()).collect()
}

/// Bruker RAW files of versions 1 to 4, each with two ranges.
fn raw_files() -> [Vec<u8>; 4] {
    let plain = records(|_| Vec::new());
    let (start, step) = (10f32.to_le_bytes(), 0.5f32.to_le_bytes());
    let first = |more: u8| header(156, &[(0, b"RAW "), (4, &[5]), (12, &step), (24, &start), (152, &[more])]);
    let second = header(52, &[(0, &[52]), (2, &[5]), (12, &step), (16, &start)]);
    let (start, step) = (10f64.to_le_bytes(), 0.5f64.to_le_bytes());
    let third = |kind: u8, fields: &[(usize, &[u8])]| {
        header(344, &[&[(0, &[48, 1][..]), (4, &[5]), (176, &step), (196, &[kind]), (256, &[40])], fields].concat())
    };
    let (rocking, measured) =
        (third(3, &[(8, &start), (16, &step), (252, &[4])]), third(0, &[(248, &[1]), (252, &[12])]));
    let name = header(40, &[(0, &[10]), (4, &[40]), (12, b"SAMPLEID"), (36, b"gold")]);
    let drive = header(64, &[(0, &[50]), (4, &[64]), (8, &[2]), (12, b"Phi"), (56, &start)]);
    let fourth = header(160, &[(72, &start), (80, &step), (88, &[5]), (136, &[8]), (140, &[64])]);
    let fourth = [fourth, drive, records(|_| vec![1, 0, 0, 0])].concat();
    [
        [first(1), plain.clone(), first(0), plain.clone()].concat(),
        [header(256, &[(0, b"RAW2"), (4, &[2])]), second.clone(), plain.clone(), second, plain.clone()].concat(),
        [header(712, &[(0, b"RAW1.01"), (12, &[2])]), measured, records(|x| x.to_le_bytes().into()), rocking, plain]
            .concat(),
        [header(61, &[(0, b"RAW4.00")]), name, fourth.clone(), fourth].concat(),
    ]
}

fn npy(descr: &str, is_fortran: bool, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()]
        .concat()
        .into_iter()
        .chain(data)
        .collect()
}

fn by_rows() -> impl Iterator<Item = u8> {
    X.into_iter().zip(Y).flat_map(|(x, y)| [x, y]).flat_map(f64::to_le_bytes)
}

fn zip(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in members {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn brml(channels: usize) -> Vec<u8> {
    let scan = |data: &str| {
        format!(
            r#"<RawData><DataRoute RouteFlag="Measured">{data}<DataViews>
            <RawDataView Start="0" Length="1" LogicName="AbsorptionFactor"/>
            <RawDataView Start="1" Length="2"><FieldDefinitions FieldName="Theta"/><FieldDefinitions FieldName="TwoTheta"/></RawDataView>
            <RawDataView Start="3" Length="1"><Recording LogicName="Heater"><Unit Base="Kelvin"/></Recording></RawDataView>
            <RawDataView Start="4" Length="{channels}"><Recording LogicName="Counter"><Unit Base="Counts"/></Recording></RawDataView>
            </DataViews></DataRoute></RawData>"#
        )
    };
    let (earlier, later) = (scan("<Datum>1,1,2,300,4</Datum>"), scan(&rows("<Datum>10,-{x},{x},300,{y}</Datum>")));
    zip(&[("Experiment0/RawData10.xml", &later), ("Experiment0/RawData9.xml", &earlier)])
}

/// A workbook whose sheets are given as comma-separated text.
fn xlsx(sheets: &[(&str, &str)]) -> Vec<u8> {
    let (mut list, mut links, mut members) = (String::new(), String::new(), Vec::new());
    for (i, (name, text)) in sheets.iter().enumerate() {
        list += &format!(r#"<sheet name="{name}" sheetId="{i}" r:id="r{i}"/>"#);
        let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet";
        links += &format!(r#"<Relationship Id="r{i}" Type="{kind}" Target="worksheets/sheet{i}.xml"/>"#);
        let mut cells = String::new();
        for (line, row) in text.lines().zip(1..) {
            cells += &format!(r#"<row r="{row}">"#);
            for (cell, column) in line.split(',').zip('A'..).filter(|(cell, _)| !cell.is_empty()) {
                cells += &match cell.parse::<f64>() {
                    Ok(_) => format!(r#"<c r="{column}{row}"><v>{cell}</v></c>"#),
                    Err(_) => format!(r#"<c r="{column}{row}" t="inlineStr"><is><t>{cell}</t></is></c>"#),
                };
            }
            cells += "</row>";
        }
        let sheet = format!(r#"<worksheet><dimension ref="A1:XFD1048576"/><sheetData>{cells}</sheetData></worksheet>"#);
        members.push((format!("xl/worksheets/sheet{i}.xml"), sheet));
    }
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let root = format!(
        r#"<Relationships><Relationship Id="r" Type="{kind}/officeDocument" Target="xl/workbook.xml"/></Relationships>"#
    );
    members.push(("_rels/.rels".into(), root));
    members
        .push(("xl/workbook.xml".into(), format!(r#"<workbook xmlns:r="{kind}"><sheets>{list}</sheets></workbook>"#)));
    members.push(("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{links}</Relationships>")));
    zip(&members.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>())
}

/// One file of each binary format.
pub fn files() -> Vec<Vec<u8>> {
    let others = [npy("'<f8'", false, "(5, 2)", by_rows()), brml(1), xlsx(&[("data", &rows("{x},{y}\n"))])];
    raw_files().into_iter().chain(others).chain([super::nexus::file()]).collect()
}

#[test]
fn bruker_raw_of_every_version() {
    for (file, axis) in raw_files().iter().zip(["2Theta", "2Theta", "Theta", "Phi"]) {
        read_sample(file, "scan=1");
        assert_eq!(read_sample(file, "scan=2").source.unwrap().x_column.unwrap(), axis);
    }
    assert_eq!(read(&raw_files()[3], "scan=1").meta["title"], "gold");
    read_sample(format!("RAW data\n{}", rows("{x} {y}\n")), "");
}

#[test]
fn npy_in_either_shape_order_and_type() {
    let by_columns = || X.into_iter().chain(Y).flat_map(|value| (value as f32).to_be_bytes());
    for file in [
        npy("'<f8'", false, "(5, 2)", by_rows()),
        npy("'<f8'", true, "(2, 5)", by_rows()),
        npy("'>f4'", false, "(1, 2, 5)", by_columns()),
        npy("'>f4'", true, "(5, 2)", by_columns()),
        npy("[('q', '<f8'), ('I', '<f8')]", false, "(5,)", by_rows()),
    ] {
        read_sample(file, "");
    }
    assert_eq!(*read(npy("'<i2'", false, "(2,)", [255, 255, 0, 1]), "").y, [-1.0, 256.0]);
    assert_refused(npy("'|O'", false, "(5,)", by_rows()), "", Code::UnsupportedFormat, "real numbers");
    assert_refused(npy("'|u1'", false, "(2, 2, 2)", by_rows()), "", Code::InvalidValue, "shape");
}

#[test]
fn brml_follows_its_own_description_of_the_rows() {
    assert_eq!(*read_sample(brml(1), "scan=2").gain.unwrap(), [10.0; 5]);
    assert_refused(brml(2), "scan=2", Code::UnsupportedFormat, "detector frame");
}

#[test]
fn xlsx_finds_the_table_and_the_sheet() {
    let data = format!("\n,Run 7\n,angle,counts\n{}", rows(",{x},{y}\n")).replace(",560", ",560,,peak 1,4.5");
    let scan = read_sample(xlsx(&[("notes", "Exported in\n2024"), ("data", &data)]), "");
    assert_eq!((scan.sigma, &scan.meta["x_label"]), (None, &"angle".into()));
    let two = xlsx(&[("before", "1,2\n3,4\n5,6"), ("after", &data)]);
    assert_refused(&two, "", Code::Ambiguous, "2 `after`");
    read_sample(&two, "scan=after");
    read_sample(xlsx(&[("pasted", &rows("{x};{y}\n"))]), "");
}

#[test]
fn a_cut_binary_file_is_refused() {
    for file in files() {
        // Version 4 of RAW does not say how many ranges it has, so a cut between two cannot show.
        let shows = |end: &usize| !(file.starts_with(b"RAW4") && *end == 365);
        for end in (1..file.len()).step_by(file.len() / 100 + 1).filter(shows) {
            assert!(try_read(&file[..end], "scan=1").is_err(), "{:?} cut at {end}", &file[..4]);
        }
    }
}

#[test]
fn declared_sizes_are_checked_before_memory_is_taken() {
    assert_refused(npy("'<f8'", false, "(1000000000000, 2)", by_rows()), "", Code::TooLarge, "points");
    assert_refused(npy(&"[".repeat(5000), false, "(5,)", by_rows()), "", Code::UnsupportedFormat, "");
    assert_refused(b"\x93NUMPY\x02\0\xff\xff\xff\xff{", "", Code::Malformed, "header");
    assert_refused("title\nBANK 1 999999999999 1 CONST 1 1 0 0\n       1\n", "", Code::TooLarge, "points");
    let mut raw = raw_files()[2].clone();
    raw[716..720].fill(0xff);
    assert_refused(raw, "", Code::TooLarge, "points");
    let mut archive = brml(1);
    let directory = archive.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    archive[directory + 27] = 0x7f;
    assert_refused(archive, "", Code::TooLarge, "unpacks to");
}

#[test]
fn a_gzip_bomb_is_refused() {
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    member.write_all(&vec![b'\n'; 1 << 20]).unwrap();
    assert_refused(member.finish().unwrap().repeat(300), "", Code::TooLarge, "unpacks to");
}
