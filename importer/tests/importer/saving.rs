use crate::{materials, support::*};
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};
use vizir_importer::{Import, Saved};

const PAINT: &str = "materials/x/Paint.material.xml";

/// A scene whose material has this name and this much red.
fn version(name: &str, red: f64) -> Import {
    let text =
        materials::document("", &materials::phong(&format!("<diffuse><color>{red} 0 0 1</color></diffuse>")), "");
    Import::from_bytes("x", text.replace("\"Paint\"", &format!("\"{name}\"")).into(), &Default::default()).unwrap()
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| if path.is_dir() { contents(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() })
        .collect()
}

fn edit(path: &Path) -> String {
    let edited = fs::read_to_string(path).unwrap() + "<!-- mine -->";
    fs::write(path, &edited).unwrap();
    edited
}

#[test]
fn an_untouched_material_follows_the_artist_and_an_edited_one_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(PAINT);
    version("Paint", 0.0).save(folder.path()).unwrap();
    assert_eq!(version("Paint", 1.0).save(folder.path()).unwrap(), Saved::default());
    assert!(fs::read_to_string(&path).unwrap().contains(r#"name="matDiffuseCol" a="1""#));

    let edited = edit(&path);
    for (name, red) in [("Paint", 0.5), ("Paint", 0.5), ("Other", 0.5)] {
        assert_eq!(version(name, red).save(folder.path()).unwrap().kept, std::slice::from_ref(&path));
        assert_eq!(fs::read_to_string(&path).unwrap(), edited);
    }
}

#[test]
fn an_edited_scene_is_backed_up_and_only_our_own_stale_files_go() {
    let folder = tempfile::tempdir().unwrap();
    version("Paint", 0.0).save(folder.path()).unwrap();
    fs::write(folder.path().join("materials/x/notes.txt"), "mine").unwrap();
    let edited = edit(&folder.path().join("x.scene.xml"));
    let saved = version("Other", 0.0).save(folder.path()).unwrap();
    assert_eq!(fs::read_to_string(&saved.backups[0]).unwrap(), edited);
    assert!(!folder.path().join(PAINT).exists() && folder.path().join("materials/x/notes.txt").exists());
}

#[test]
fn a_failed_save_leaves_the_earlier_output() {
    let folder = tempfile::tempdir().unwrap();
    version("Paint", 0.0).save(folder.path()).unwrap();
    // The tracks are saved after the material, and a folder is in their way.
    fs::remove_file(folder.path().join("x.camera.xml")).unwrap();
    fs::create_dir(folder.path().join("x.camera.xml")).unwrap();
    let before = contents(folder.path());
    mentions(&version("Paint", 1.0).save(folder.path()).unwrap_err().to_string(), &["x.camera.xml", "cannot"]);
    assert!(contents(folder.path()) == before);
}

#[test]
fn the_next_import_finishes_one_that_was_killed_while_moving_its_files() {
    let (folder, killed) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    version("Paint", 0.0).save(folder.path()).unwrap();
    version("Paint", 0.5).save(killed.path()).unwrap();
    fs::rename(killed.path().join(PAINT), folder.path().join(PAINT)).unwrap();
    fs::rename(killed.path(), folder.path().join(".vizir-pending")).unwrap();
    // The material that had been moved is not taken for the user's edit.
    assert_eq!(version("Paint", 1.0).save(folder.path()).unwrap(), Saved::default());
    assert!(!folder.path().join(".vizir-pending").exists());
}

#[test]
fn a_damaged_manifest_is_reported_and_costs_no_edit() {
    let folder = tempfile::tempdir().unwrap();
    version("Paint", 0.0).save(folder.path()).unwrap();
    let (paint, scene) = (edit(&folder.path().join(PAINT)), edit(&folder.path().join("x.scene.xml")));
    fs::write(folder.path().join("x.import.xml"), "<Import>\n<File na").unwrap();
    let saved = version("Paint", 1.0).save(folder.path()).unwrap();
    mentions(&saved.warnings.as_slice()[0].to_string(), &["[manifest]", "x.import.xml:2:"]);
    assert_eq!(fs::read_to_string(&saved.backups[0]).unwrap(), scene);
    let again = version("Paint", 1.0).save(folder.path()).unwrap();
    assert_eq!((again.warnings.as_slice().len(), fs::read_to_string(&again.kept[0]).unwrap()), (0, paint));
}

#[test]
fn a_manifest_cannot_name_a_file_outside_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let (output, mine) = (folder.path().join("out"), folder.path().join("mine"));
    fs::create_dir(&output).unwrap();
    fs::write(&mine, "mine").unwrap();
    let hash = xxhash_rust::xxh3::xxh3_64(b"mine");
    fs::write(output.join("x.import.xml"), format!(r#"<Import><File name="../mine" xxh3="{hash:x}"/></Import>"#))
        .unwrap();
    let saved = version("Paint", 0.0).save(&output).unwrap();
    mentions(&saved.warnings.as_slice()[0].to_string(), &["x.import.xml:1:", "outside"]);
    assert!(mine.exists());
}
