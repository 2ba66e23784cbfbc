use crate::{materials, support::*};
use image::ImageFormat;
use proptest::prelude::*;
use std::io::{Cursor, Write};
use vizir_importer::Import;

const NAME: &str = "Кран №2 & «крюк»";

fn clean() -> String {
    let node = format!(
        r#"<node id="c" name="{}"><translate sid="at">0.5 1.25 0</translate>{CAMERA}{MESH}</node>"#,
        NAME.replace('&', "&amp;")
    );
    dae(
        r#"<unit meter="0.5"/>"#,
        &(LENS.to_owned() + &triangle("mesh") + &channel("c/at.X", "0 0.5", 1, "0 1.5", &[])),
        &node,
    )
}

fn files(bytes: impl Into<Vec<u8>>) -> std::collections::HashMap<String, Vec<u8>> {
    written(&Import::from_bytes("x", bytes.into(), &Default::default()).unwrap())
}

fn windows_1251(text: &str) -> Vec<u8> {
    let byte = |letter: char| match letter {
        'А'..='я' => (letter as u32 - 'А' as u32 + 0xC0) as u8,
        '№' => 0xB9,
        _ => letter as u8,
    };
    text.chars().map(byte).collect()
}

pub fn archive(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, zip::write::SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_file_as_people_save_it_reads_like_the_clean_one() {
    let text = clean();
    assert_eq!(import(&text).tracks.cameras[0].name, NAME);
    let wide = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", text.replace("utf-8", "utf-16")).encode_utf16().flat_map(bytes).collect()
    };
    let forms: [Vec<u8>; 11] = [
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
        windows_1251(&text.replace("utf-8", "windows-1251")),
        text.replace("0.5", "0,5").replace("1.25", "1,25").into(),
        text.replace("0 1.5", "0\t<!-- a key -->\n<![CDATA[1.5]]>").into(),
        text.replace("&amp;", "&").into(),
        text.replace("&amp;", "&").replace('«', "&#171;").replace('»', "&#xBB;").into(),
        windows_1251(&format!("\r\n {}", text.replace("utf-8", "windows-1251"))),
        text.replace("2005/11", "2008/03").replace("1.4.1", "1.5.0").into(),
        archive(&[("__MACOSX/._a.dae", b"junk"), ("deep/A.DAE", text.as_bytes())]),
    ];
    for (number, form) in forms.into_iter().enumerate() {
        assert!(files(form) == files(text.clone()), "form {number}");
    }
}

#[test]
fn an_undeclared_encoding_is_refused_if_it_spoils_a_name() {
    mentions(&refusal(windows_1251(&clean())), &["x:", "encoding", "windows-1251"]);
    let comment = windows_1251(&dae("<!-- Привет -->", "", ""));
    assert_eq!(Output::new(Import::from_bytes("x", comment, &Default::default()).unwrap()).warnings, ["encoding"]);
}

#[test]
fn utf_16_without_its_mark_is_refused_by_name() {
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        mentions(
            &refusal(clean().encode_utf16().flat_map(bytes).collect::<Vec<_>>()),
            &["x:1:", "UTF-16", "byte-order"],
        );
    }
}

#[test]
fn what_is_not_a_whole_collada_file_is_refused_with_its_cause() {
    mentions(&refusal(""), &["x:", "empty"]);
    mentions(&refusal("<html/>"), &["x:1:", "<html>"]);
    mentions(&refusal(&clean()[..400]), &["x:4:", "cut off"]);
    mentions(&refusal("<COLLADA>\n<a></b></COLLADA>"), &["x:2:", "not well-formed"]);
    mentions(&refusal("<COLLADA/>"), &["visual_scene"]);
    mentions(&refusal(dae(r#"<unit meter="0"/>"#, "", "")), &["x:2:", "meter"]);
    mentions(&refusal(archive(&[("a.txt", b"")])), &["no .dae"]);
}

#[test]
fn an_archive_s_manifest_names_its_scene_and_its_images_are_found_within_it() {
    let png = materials::encoded([[255; 4]; 2], ImageFormat::Png);
    let profile = materials::phong(&format!("<diffuse>{}</diffuse>", materials::TEXTURE));
    let text = materials::document("", &profile, "<init_from>../../../maps/a.png</init_from>");
    let manifest = b"<dae_root>./my%20scenes/b.dae#scene</dae_root>";
    let entries: [(&str, &[u8]); 4] = [
        ("a.dae", b"wrong"),
        ("manifest.xml", manifest),
        ("my scenes/b.dae", text.as_bytes()),
        ("../../Maps/A.png", &png),
    ];
    assert_eq!(files(archive(&entries))["textures/x/A.png"], png);
}

#[test]
fn names_stay_text_and_cannot_lead_out_of_the_folder() {
    for name in ["../../etc/passwd", r"C:\x", "&lt;a b=&quot;c&quot;&gt;", "..", "NUL", "a&#1;b", &"я".repeat(300)] {
        let output = import(
            &materials::document("", &materials::phong(""), "").replace("name=\"Paint\"", &format!("name=\"{name}\"")),
        );
        let file = output.files.keys().find_map(|file| file.strip_prefix("materials/x/")).unwrap();
        assert!(!file.contains(['/', '\\', ':', '<']) && !file.starts_with(['.', 'N']) && file.len() < 255, "{file}");
        let stated = name.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&#1;", " ");
        assert_eq!(output.materials()[0].name, Some(stated));
    }
}

#[test]
fn a_file_cut_at_any_byte_is_refused() {
    for whole in [clean().into_bytes(), archive(&[("a.dae", clean().as_bytes())])] {
        assert!(
            (0..whole.len())
                .all(|length| Import::from_bytes("x", whole[..length].into(), &Default::default()).is_err())
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// `Output::new` reads all of it back, and checks its indices.
    #[test]
    fn a_file_with_odd_numbers_is_refused_or_gives_sound_output(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(vec!["0", "-1", "3", "1e38", "1e-38", "1 2", ""])), 1..4),
    ) {
        let mut text = clean();
        for (place, word) in edits {
            let digits: Vec<usize> = text.match_indices(|it: char| it.is_ascii_digit()).map(|(at, _)| at).collect();
            let at = *place.get(&digits);
            text.replace_range(at..=at, word);
        }
        match Import::from_bytes("x", text.into(), &Default::default()) {
            Ok(import) => prop_assert!(Output::new(import).tracks.frames.iter().all(|frame| frame.position.is_finite())),
            Err(error) => prop_assert!(error.line().is_some(), "{error}"),
        }
    }
}
