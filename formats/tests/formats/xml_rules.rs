//! What holds for every XML format.

use crate::support::*;
use vizir_formats::{
    Result, Warnings, compute::ComputeBuffer, entities::Entities, manifest::Manifest, material::Material,
    particle::ParticleEffect, pipeline::Pipeline, scene::SceneFile, screens, text::Lines, track::Tracks,
};

const TRACKS: &str = "hall.camera.xml";
const SCENE: &str = "hall.scene.xml";
const MATERIAL: &str = "glass.material.xml";
const PIPELINE: &str = "glow.pipeline.xml";
const PARTICLE: &str = "steam.particle.xml";
const COMPUTE: &str = "dust.compute.xml";
const MANIFEST: &str = "hall.import.xml";
const SCREENS: &str = "cab.screens.xml";
const ENTITIES: &str = "yard.entities.xml";
const ALL: [&str; 9] = [TRACKS, SCENE, MATERIAL, PIPELINE, PARTICLE, COMPUTE, MANIFEST, SCREENS, ENTITIES];

/// Reads `bytes` in the format of a sample, and returns the result and its warnings as text.
fn read_as(name: &str, bytes: impl AsRef<[u8]>) -> Result<String> {
    let file = &file();
    let bytes = bytes.as_ref();
    let warnings = &mut Warnings::default();
    let content = match name {
        TRACKS => format!("{:?}", Tracks::read(file, bytes, warnings)?),
        SCENE => format!("{:?}", SceneFile::read(file, bytes, warnings)?),
        MATERIAL => format!("{:?}", Material::read(file, bytes, warnings)?),
        PIPELINE => format!("{:?}", Pipeline::read(file, bytes, warnings)?),
        PARTICLE => format!("{:?}", ParticleEffect::read(file, bytes, warnings)?),
        COMPUTE => format!("{:?}", ComputeBuffer::read(file, bytes, warnings)?),
        SCREENS => format!("{:?}", screens::read(file, bytes, warnings, None)?),
        ENTITIES => format!("{:?}", Entities::read(file, bytes, warnings)?),
        _ => format!("{:?}", Manifest::read(file, bytes, warnings)?),
    };
    Ok(warnings.as_slice().iter().fold(content, |all, warning| format!("{all}\n{warning}")))
}

#[test]
fn a_file_as_people_save_it_reads_like_the_clean_one() {
    for name in ALL {
        let text = sample_text(name);
        let wide = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
        let forms: [Vec<u8>; 8] = [
            format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
            text.replace('\n', "\r").into(),
            wide(u16::to_le_bytes),
            wide(u16::to_be_bytes),
            encoding_rs::WINDOWS_1251.encode(&text.replace("utf-8", "windows-1251")).0.into_owned(),
            text.replace(".5", ",5").replace(".25", ",25").replace("\"true\"", "\" TRUE \"").into(),
            format!(" \t{text}\n\n").into(),
            text.replace(" version=\"1\"", "").into(),
        ];
        for (number, form) in forms.into_iter().enumerate() {
            assert_eq!(read_as(name, form), Ok(read_as(name, &text).unwrap()), "{name}, form {number}");
        }
    }
}

#[test]
fn a_later_version_is_refused() {
    for name in ALL {
        let text = sample_text(name).replace("version=\"1\"", "version=\"2\"");
        refused(read_as(name, text), &["f:2: ", "version 2; this Vizir reads version 1"]);
    }
}

#[test]
fn a_file_cut_at_any_byte_is_refused_with_a_line() {
    for name in ALL {
        let bytes = sample(name);
        assert!(
            (0..bytes.len() - 1).all(|end| read_as(name, &bytes[..end]).is_err_and(|it| it.line().is_some())),
            "{name}"
        );
    }
}

#[test]
fn a_misspelt_attribute_or_element_is_reported() {
    for name in ALL {
        let text = sample_text(name);
        mentions(
            &read_as(name, text.replace("version=\"1\"", "verison=\"1\"")).unwrap(),
            &["[unknown] f:2:", "verison"],
        );
        mentions(&read_as(name, text.replacen("\n  <", "\n<Odd/><", 1)).unwrap(), &["[unknown] f:3:", "<Odd>"]);
    }
}

#[test]
fn a_fault_names_its_line_and_cause() {
    for (name, old, new, line, cause) in [
        (TRACKS, "fps=\"25\"", "fps=\"0\"", 2, "must be above 0"),
        (TRACKS, "frameCount=\"1\"", "frameCount=\"2\"", 5, "within the 3 of <Frames>"),
        (TRACKS, "Plan", "Кабина", 5, "two cameras"),
        (TRACKS, "400", "0.1", 4, "far must be greater"),
        (TRACKS, "xfov=\"60\"", "xfov=\"180\"", 8, "between 0 and 180"),
        (TRACKS, "qy=\"1\"", "qy=\"0\"", 9, "not a rotation"),
        (SCENE, "tx=\"1.5\"", "tx=\"NaN\"", 3, "tx of <Model>: \"NaN\" is not a number"),
        (SCENE, " jointIndex=\"1\"", "", 7, "<Joint> needs the attribute jointIndex"),
        (SCENE, "farPlane=\"50\"", "farPlane=\"1\"", 11, "enclose nothing"),
        (SCENE, "\"200\"", "\"1000001\"", 12, "limit of 1000000"),
        (SCENE, "plate=", "image=\"a.png\" plate=", 16, "only one of"),
        (SCENE, "</Model>", "</Mode>", 8, "not well-formed"),
        (MATERIAL, "Mirror", "Mirrored", 7, "not one of Wrap, Clamp, Border, Mirror"),
        (PIPELINE, "sourceRT=\"SCENE\"", "sourceRT=\"SCEN\"", 18, "the declared targets are: SCENE"),
        (PIPELINE, "\"32\"", "\"2\"", 18, "no buffer 2"),
        (PIPELINE, "numColBufs=\"2\"", "numColBufs=\"5\"", 4, "up to 4"),
        (PARTICLE, "ParticleEffect", "ParticleConfig", 2, "expected <ParticleEffect>"),
        (COMPUTE, "\"32\"", "\"4000000000\"", 2, "from 4 to 134217728"),
        (COMPUTE, "\"32\"", "\"16\"", 5, "5 floats do not fit"),
        (COMPUTE, "-3;", "1e99;", 5, "\"1e99\" is not a"),
        (MANIFEST, "hall.geo", "/hall.geo", 3, "outside"),
    ] {
        let text = sample_text(name).replace(old, new);
        refused(read_as(name, &text), &[&format!("f:{line}: "), cause]);
        refused(read_as(name, format!("\r\n\r\n{text}")), &[&format!("f:{}: ", line + 2), cause]);
    }
}

#[test]
fn text_that_cannot_be_decoded_is_refused_with_advice() {
    let text = sample_text(MATERIAL);
    refused(read_as(MATERIAL, encoding_rs::WINDOWS_1251.encode(&text).0), &["f:2: ", "save the file as UTF-8"]);
    refused(read_as(MATERIAL, text.replace("utf-8", "klingon")), &["f:1: ", "unknown encoding"]);
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| "<Group>".repeat(depth) + &"</Group>".repeat(depth);
    assert!(SceneFile::read(&file(), nested(300).as_bytes(), &mut Warnings::default()).is_ok());
    refused(read_as(SCENE, nested(100_000)), &["more than 300 deep"]);
}

#[test]
fn lines_are_counted_however_they_end() {
    for end in ["\n", "\r\n", "\r"] {
        let row = format!("abcde{end}");
        let lines = Lines::new(&row.repeat(100));
        assert!((0..100 * row.len()).all(|offset| lines.line(offset) as usize == offset / row.len() + 1));
        assert_eq!(lines.line(usize::MAX), 101);
    }
}
