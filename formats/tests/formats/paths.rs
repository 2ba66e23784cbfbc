//! Finding files by paths that were written on Windows.

use std::{fs, path::Path};
use vizir_formats::paths::{self, Listings};

#[test]
fn a_path_is_spelt_as_on_the_disk_as_far_as_it_exists() {
    let folder = tempfile::tempdir().unwrap();
    let top = paths::real(folder.path()).unwrap();
    fs::create_dir(top.join("Цех 1")).unwrap();
    fs::write(top.join("Цех 1/Wall.png"), "").unwrap();
    assert_eq!(paths::find(&top.join(r"ЦЕХ 1\wall.PNG")), top.join("Цех 1/Wall.png"));
    assert_eq!(paths::find(&top.join(r"цех 1\New\A.png")), top.join("Цех 1/New/A.png"));
    assert_eq!(paths::for_writing(&top.join(r"цех 1\WALL.png")).file_name().unwrap(), "WALL.png");
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_exists_as_it_is_written_comes_first() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let names = ["A.png", "a.png", r"b\c.png"];
    names.iter().for_each(|name| fs::write(path(name), "").unwrap());
    assert_eq!(names.map(|name| paths::find(&path(name))), names.map(path));
    assert_eq!(paths::find(&path("a.PNG")), path("A.png"));
}

#[test]
fn a_file_that_is_made_after_its_folder_was_listed_is_found() {
    let folder = tempfile::tempdir().unwrap();
    let listings = Listings::default();
    for name in ["First", "Second", "Third"] {
        let wanted = name.to_uppercase();
        assert_eq!(listings.respell(folder.path(), Path::new(&wanted)), Path::new(&wanted));
        fs::write(folder.path().join(name), "").unwrap();
        assert_eq!(listings.respell(folder.path(), Path::new(&wanted)), Path::new(name));
    }
}

#[test]
fn devices_streams_and_dropped_endings_are_not_plain_names_on_windows() {
    let special = ["NUL", "nul.png", "Con .a.b", "COM1", "lpt².png", "CONOUT$", "C:", "a.png:b", "a.", ".. "];
    assert_eq!(special.map(paths::is_plain_on_windows), [false; 10]);
    assert_eq!(["aux1.png", "com.png", "COM10", "null", ".hidden", "Цех 1"].map(paths::is_plain_on_windows), [true; 6]);
}
