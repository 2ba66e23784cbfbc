//! Telling a file's format, and finding the files that it names.

use crate::{materials, support::*};
use image::ImageFormat;
use std::{fs, path::PathBuf};
use vizir_formats::ErrorKind;
use vizir_importer::{Import, ImportOptions};

/// A temporary folder with a model at `project/meshes/x.dae`.
struct Project(tempfile::TempDir);

impl Project {
    /// Each image is told from the others by its index in `images`.
    fn new(images: &[&str]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (index, name) in images.iter().enumerate() {
            project.write(name, &image(index));
        }
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: &[u8]) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    fn import(&self, uri: &str, options: &ImportOptions, sandbox: Option<&[PathBuf]>) -> Output {
        let profile = materials::phong(&format!("<diffuse>{}</diffuse>", materials::TEXTURE));
        let text = materials::document("", &profile, &format!("<init_from>{uri}</init_from>"));
        Output::new(
            Import::read_within(&self.write("project/meshes/x.dae", text.as_bytes()), options, sandbox).unwrap(),
        )
    }

    fn found(&self, uri: &str) -> Option<usize> {
        index_of_image(&self.import(uri, &ImportOptions::default(), None))
    }
}

fn image(index: usize) -> Vec<u8> {
    materials::encoded([[index as u8, 0, 0, 255]; 2], ImageFormat::Png)
}

fn index_of_image(output: &Output) -> Option<usize> {
    (0..16).find(|&index| output.files.values().any(|bytes| *bytes == image(index)))
}

#[test]
fn the_likeliest_place_of_an_image_wins() {
    let places = [
        "project/meshes/skins/a.png",
        "project/meshes/a.png",
        "project/meshes/x.fbm/a.png",
        "project/meshes/any/a.png",
        "project/meshes/materials/textures/a.png",
        "project/skins/a.png",
        "project/Materials/Textures/A.PNG",
        "project/textures/a.png",
        "project/maps/a.png",
        "project/sceneassets/images/a.png",
        "skins/a.png",
    ];
    let project = Project::new(&places);
    for (index, place) in places.into_iter().enumerate() {
        assert_eq!(project.found(r"C:\work\skins\a.png"), Some(index), "{place}");
        fs::remove_file(project.path(place)).unwrap();
    }
    assert_eq!(Project::new(&["project/a.png", "project/other/a.png", "a.png"]).found("a.png"), None);
    assert_eq!(Project::new(&["crate/skins/a.png"]).found("model://crate/skins/a.png"), Some(0));
}

#[test]
fn texture_folders_come_first_in_their_order_with_their_subfolders() {
    let project = Project::new(&["project/meshes/a.png", "one/metal/old/A.png", "two/a.png"]);
    let namesakes = Project::new(&["library/new/a.png", "library/site/metal/a.png"]);
    let in_library = options(|options| options.textures.push(namesakes.path("library")));
    let found = |uri| index_of_image(&namesakes.import(uri, &in_library, None));
    assert_eq!(["a.png", r"D:\Metal\a.png"].map(found), [Some(0), Some(1)]);
    for (folders, index) in [(["one", "two"], 1), (["two", "one"], 2), (["project/meshes", "one"], 0)] {
        let options = options(|options| options.textures = folders.map(|folder| project.path(folder)).into());
        assert_eq!(index_of_image(&project.import("a.png", &options, None)), Some(index));
    }
}

#[test]
fn an_image_of_another_format_stands_in_with_a_warning() {
    let output = Project::new(&["project/textures/rust.v2.png"]).import("rust.v2.psd", &ImportOptions::default(), None);
    assert_eq!(index_of_image(&output), Some(0));
    mentions(&output.said(), &["missing-texture", "\"rust.v2.psd\"", "\"rust.v2.png\" stands in"]);
}

#[test]
fn a_url_or_a_share_is_only_the_name_of_a_local_file() {
    let project = Project::new(&["project/meshes/b.png"]);
    for start in ["https://example.invalid/", r"\\server.invalid\share\"] {
        assert_eq!(project.found(&format!("{start}b.png")), Some(0));
        let output = project.import(&format!("{start}c.png"), &ImportOptions::default(), None);
        mentions(&output.said(), &["c.png", "nothing is fetched from a network"]);
    }
}

#[test]
fn a_sandbox_is_not_left_by_any_path() {
    let project = Project::new(&["private/a.png", "project/textures/b.png"]);
    let absolute = project.path("private/a.png").to_string_lossy().into_owned();
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut ways_out = vec![absolute.as_str(), "../../private/a.png", "private/a.png", "../../private/a.tga"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&absolute, project.path("project/textures/link.png")).unwrap();
        ways_out.push("link.png");
    }
    let confined = |uri| project.import(uri, &ImportOptions::default(), Some(&[project.path("project")]));
    for uri in ways_out {
        assert_eq!((project.found(uri), index_of_image(&confined(uri))), (Some(0), None), "{uri}");
        mentions(&confined(uri).said(), &["within the content folders"]);
    }
    assert_eq!(index_of_image(&confined("b.png")), Some(1));
}

#[cfg(unix)]
#[test]
fn a_pipe_or_a_loop_of_folders_is_no_file() {
    let project = Project::new(&["project/meshes/other.png"]);
    let pipe = project.path("project/meshes/a.png");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    for name in ["here", "again"] {
        std::os::unix::fs::symlink(".", project.path("project/meshes").join(name)).unwrap();
    }
    let options = options(|options| options.textures.push(project.path("project")));
    assert_eq!(project.import("a.png", &options, None).warnings, ["missing-texture"]);
    mentions(&Import::read(&pipe, &options).unwrap_err().to_string(), &["a.png", "not a file"]);
}

#[test]
fn a_file_of_another_kind_is_refused_with_what_to_export() {
    let project = Project::new(&[]);
    let cases: [(&str, &[u8], &[&str]); 12] = [
        ("a.MAX", b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", &["a 3ds Max scene", "export it from 3ds Max as FBX"]),
        ("a.blend", b"\x28\xB5\x2F\xFD", &["a Blender scene", "glTF"]),
        ("a.usdz", b"PK\x03\x04", &["USD"]),
        ("a.3ds", b"MM", &["3DS"]),
        ("a.skp", b"", &["SketchUp"]),
        ("a.dwg", b"AC1032", &["AutoCAD"]),
        ("a.stl", b"solid a\n", &["STL"]),
        ("a.fbx", b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", &["despite its name", "3ds Max"]),
        ("a.obj", b"ISO-10303-21;", &["despite its name", "STEP"]),
        ("a.glb", b"version https://git-lfs.github.com/spec/v1", &["git lfs pull"]),
        ("a.gltf", b"\n<!DOCTYPE html><html>", &["a web page"]),
        ("a.xyz", b"1 2 3", &["no model"]),
    ];
    for (name, bytes, words) in cases {
        let error = Import::read(&project.write(name, bytes), &ImportOptions::default()).unwrap_err();
        mentions(&error.to_string(), &[&[name, ".fbx", ".glb", ".dae", ".obj"], words].concat());
        assert_eq!(error.kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn a_model_is_read_by_its_content_whatever_its_name() {
    let project = Project::new(&[]);
    let text = dae("", &triangle("mesh"), &format!("<node>{MESH}</node>"));
    for name in ["a.DAE", "a.fbx", "a.glb", "a.obj", "a.max", "a"] {
        let import = Import::read(&project.write(name, text.as_bytes()), &ImportOptions::default()).unwrap();
        assert_eq!(import.summary.triangles, 1, "{name}");
    }
}
