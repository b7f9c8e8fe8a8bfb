use std::path::Path;

use quietbeam::error::Code;
use rust_hdf5::{H5Dataset, H5File, H5Group, Selection as Extent};

use super::*;

fn group(parent: &H5Group, name: &str, attributes: &[(&str, &str)]) -> H5Group {
    let group = parent.create_group(name).unwrap();
    attributes.iter().for_each(|(key, value)| group.set_attr_string(key, value).unwrap());
    group
}

fn dataset(group: &H5Group, name: &str, shape: &[usize], values: &[f64], attributes: &[(&str, &str)]) -> H5Dataset {
    let dataset =
        group.new_dataset::<f64>().shape(shape.iter().map(|&n| n as u64).collect::<Vec<_>>()).create(name).unwrap();
    dataset.write_raw(values).unwrap();
    for (key, value) in attributes {
        dataset.new_attr::<rust_hdf5::VarLenUnicode>().shape(()).create(key).unwrap().write_string(value).unwrap();
    }
    dataset
}

fn write(path: &Path, fill: impl FnOnce(&H5Group)) -> Vec<u8> {
    let file = H5File::create(path).unwrap();
    fill(&file.root_group());
    file.close().unwrap();
    std::fs::read(path).unwrap()
}

/// A file whose `/entry/data` has these attributes beside its class, and whatever `fill` adds.
fn with_data(attributes: &[(&str, &str)], fill: impl FnOnce(&H5Group, &H5Group)) -> Vec<u8> {
    write(&tempfile::tempdir().unwrap().path().join("scan.h5"), |root| {
        let entry = group(root, "entry", &[("NX_class", "NXentry")]);
        fill(&entry, &group(&entry, "data", &[&[("NX_class", "NXdata")], attributes].concat()));
    })
}

/// A file with the axis `x`, to which `add_signal` must add `y`.
fn with_signal(add_signal: impl FnOnce(&H5Group, &H5Group)) -> Vec<u8> {
    with_data(&[("signal", "y"), ("axes", "x")], |entry, data| {
        dataset(data, "x", &[5], &X, &[("units", "deg")]);
        add_signal(entry, data);
    })
}

pub fn file() -> Vec<u8> {
    with_signal(|entry, data| {
        entry.write_vlen_strings("title", &["quartz"]).unwrap();
        dataset(data, "y", &[5], &Y, &[]);
        dataset(data, "y_errors", &[5], &[3.0; 5], &[]);
        dataset(data, "monitor", &[5], &[2.0; 5], &[]);
    })
}

#[test]
fn the_group_names_its_signal_and_axis() {
    let scan = read_sample(file(), "exposure_column=monitor");
    assert_eq!((scan.sigma.unwrap()[0], scan.exposure.unwrap()[0]), (3.0, 2.0));
    assert_eq!([&scan.meta["title"], &scan.meta["x_label"]], ["quartz", "x (deg)"]);
}

#[test]
fn older_conventions_and_bin_edges() {
    let edges = [9.75, 10.25, 10.75, 11.25, 11.75, 12.25];
    for (on_signal, on_axis) in [(("axes", "spectrum:tof"), ("units", "us")), (("units", "counts"), ("axis", "1"))] {
        let file = with_data(&[], |_, data| {
            dataset(data, "values", &[1, 5], &Y, &[("signal", "1"), on_signal]);
            dataset(data, "errors", &[1, 5], &[3.0; 5], &[]);
            dataset(data, "tof", &[6], &edges, &[on_axis]);
        });
        assert_eq!(read_sample(file, "").sigma.unwrap()[0], 3.0);
    }
}

#[test]
fn cansas_may_name_an_uncertainty_that_is_absent() {
    let file = with_data(&[("signal", "I"), ("I_axes", "Q")], |entry, data| {
        entry.set_attr_string("canSAS_class", "SASentry").unwrap();
        dataset(data, "Q", &[5], &X, &[]);
        dataset(data, "I", &[5], &Y, &[("uncertainties", "Idev")]);
        let class = ("canSAS_class", "SAStransmission_spectrum");
        dataset(&group(entry, "transmission", &[("NX_class", "NXdata"), ("signal", "T"), class]), "T", &[5], &X, &[]);
    });
    let scan = read_sample(file, "");
    assert_eq!((scan.sigma, scan.source.unwrap().format.as_str()), (None, "nxcansas"));
}

#[test]
fn of_several_groups_only_a_marked_one_is_the_default() {
    let two = |default: Option<&str>| {
        with_signal(|entry, data| {
            dataset(data, "y", &[5], &Y, &[]);
            dataset(&group(entry, "other", &[("NX_class", "NXdata"), ("signal", "y")]), "y", &[5], &X, &[]);
            default.into_iter().for_each(|name| entry.set_attr_string("default", name).unwrap());
        })
    };
    assert_refused(two(None), "", Code::Ambiguous, "/entry/other");
    read_sample(two(Some("data")), "");
    read_sample(two(Some("other")), "scan=entry/data");
}

#[test]
fn plain_hdf5_goes_by_names() {
    let file = write(&tempfile::tempdir().unwrap().path().join("plain.h5"), |root| {
        dataset(root, "counts", &[5], &Y, &[]);
        dataset(root, "energy", &[5], &X, &[]);
    });
    read_sample(file, "");
}

#[test]
fn soft_links_are_followed_but_not_for_ever() {
    read_sample(
        with_signal(|entry, data| {
            dataset(&group(entry, "detector", &[]), "counts", &[5], &Y, &[]);
            data.create_soft_link("y", "/entry/detector/counts").unwrap();
        }),
        "",
    );
    assert_refused(with_signal(|_, data| data.create_soft_link("y", "y").unwrap()), "", Code::Malformed, "do not end");
}

#[test]
fn an_upload_cannot_read_another_file() {
    let folder = tempfile::tempdir().unwrap();
    let (local, raw) = (folder.path().join("local.h5"), folder.path().join("local.bin"));
    write(&local, |root| drop(dataset(root, "y", &[5], &Y, &[])));
    std::fs::write(&raw, Y.map(f64::to_le_bytes).concat()).unwrap();
    let (local, raw) = (local.to_str().unwrap(), raw.to_str().unwrap());
    let five = |data: &H5Group| data.new_dataset::<f64>().shape([5]);
    for file in [
        with_signal(|_, data| data.create_external_link("y", local, "/y").unwrap()),
        with_signal(|entry, data| {
            entry.create_external_link("outside", local, "/").unwrap();
            data.create_soft_link("y", "/entry/outside/y").unwrap();
        }),
        with_signal(|_, data| {
            drop(five(data).virtual_mapping(Extent::All, local, "/y", [5], Extent::All).create("y").unwrap())
        }),
        with_signal(|_, data| drop(five(data).external(&[(raw, 0, 40)]).create("y").unwrap())),
    ] {
        assert_refused(file, "", Code::InvalidValue, "may not refer to other files");
    }
}

#[test]
fn images_and_huge_shapes_are_refused() {
    let image = with_signal(|_, data| drop(dataset(data, "y", &[2, 5], &[1.0; 10], &[])));
    assert_refused(image, "", Code::InvalidValue, "shape [2, 5]");
    let huge =
        with_signal(|_, data| drop(data.new_dataset::<f64>().shape([1 << 30]).chunk(&[1 << 20]).create("y").unwrap()));
    assert_refused(huge, "", Code::TooLarge, "points");
}
