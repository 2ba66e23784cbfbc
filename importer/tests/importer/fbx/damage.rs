use super::{binary, text::*};
use crate::support::*;
use proptest::{
    prelude::{Rng, RngExt},
    test_runner::{RngAlgorithm, TestRng},
};
use vizir_formats::{Error, ErrorKind};
use vizir_importer::Import;

/// A file with a little of everything.
fn sample() -> Fbx {
    let mut fbx = Fbx::from_max(2.54);
    let layers = layer("Smoothing", "", "ByPolygon", "Smoothing", "1 3")
        + &layer("Material", "", "ByPolygon", "Materials", "0 1");
    let [rigid, morphed] = [fbx.mesh("0 0 0  1 0 0  1 1 0  0 1 0.5", "0 1 2 -4  0 2 -2", &layers), fbx.triangle()];
    let paint = fbx.material("Paint", "DiffuseColor=1,0,0");
    let arm = fbx.model("Arm", ROOT, "GeometricTranslation=1,2,3", &[morphed]);
    fbx.model("Part", arm, "Lcl Scaling=1,2,3", &[rigid, paint, paint]);
    let [lens, bulb] =
        [fbx.attribute("Camera", "FieldOfView=40"), fbx.attribute("Light", "LightType=2; OuterAngle=30")];
    let camera = fbx.model("Camera", ROOT, "Lcl Translation=9,9,9", &[lens, bulb]);
    fbx.connect_to_property(arm, camera, "LookAtProperty");
    let [morpher, channel, skin] =
        ["BlendShape", "BlendShapeChannel", "Skin"].map(|class| fbx.object("Deformer", "", class, "", ""));
    let shape = fbx.object("Geometry", "", "Shape", "", &(array("Indexes", "1") + &array("Vertices", "0 0 1")));
    let matrices =
        String::from_iter(["Transform", "TransformLink"].map(|name| array(name, "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1")));
    let cluster =
        fbx.object("Deformer", "", "Cluster", "", &(array("Indexes", "2") + &array("Weights", "1") + &matrices));
    for (source, destination) in
        [(morpher, morphed), (channel, morpher), (shape, channel), (skin, morphed), (cluster, skin), (arm, cluster)]
    {
        fbx.connect(source, destination);
    }
    let take = fbx.take("Take", 1.0);
    fbx.keys(take, arm, "Lcl Rotation", LINEAR, &["0 90"]);
    fbx
}

/// At this rate, a changed digit in a key's time seldom asks for many frames.
fn read(name: &str, bytes: &[u8]) -> Result<Import, Error> {
    Import::from_bytes(name, bytes.into(), &options(|options| options.fps = Some(0.01)))
}

/// Changes a few bytes of a file many times over. Each result is refused by name, or is a sound import.
pub fn mutate(name: &str, original: &[u8], alphabet: &[u8]) {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut refused = 0;
    for _ in 0..500 {
        let mut bytes = original.to_vec();
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..bytes.len());
            bytes[at] = *alphabet.get(random.random_range(0..=alphabet.len())).unwrap_or(&(random.next_u32() as u8));
        }
        match read(name, &bytes) {
            Ok(import) => drop(Output::new(import)),
            Err(error) => {
                assert_eq!(error.file(), Some(name), "{error}");
                refused += 1;
            }
        }
    }
    assert!((50..490).contains(&refused), "{refused}");
}

#[test]
fn changed_bytes_give_an_error_or_a_sound_import() {
    mutate("x.fbx", sample().text().as_bytes(), b"0123456789-.e");
    mutate("x.fbx", &binary::convert(&sample().text()), &[0, 1, 2, 0x7f, 0xff]);
}

#[test]
fn every_truncation_is_refused_with_its_place() {
    let text = sample().text();
    let bytes = binary::convert(&text);
    assert!(read("x.fbx", &bytes).is_ok() && read("x.fbx", text.as_bytes()).is_ok());
    for length in "Kaydara".len()..bytes.len() {
        mentions(&read("x.fbx", &bytes[..length]).unwrap_err().to_string(), &["x.fbx: byte "]);
    }
    for length in (1..text.trim_end().len()).step_by(3) {
        let error = read("x.fbx", &text.as_bytes()[..length]).map(drop).expect_err(&text[length - 1..]);
        let last_line = text[..length].trim_end().lines().count() as u32;
        assert!(error.line().is_some_and(|line| last_line.abs_diff(line) <= 1), "{error} at line {last_line}");
    }
}

#[test]
fn damage_is_reported_where_it_is() {
    let text = sample().text();
    let line = text.lines().position(|line| line == "a: 0,1,2,-4,0,2,-2").unwrap() + 1;
    mentions(&refusal(text.replace("a: 0,1,2,-4", "a: 0,1,?,-4")), &[&format!("x:{line}: "), "damaged"]);
    let outside = text.replace("a: 0,1,2,-4", "a: 0,1,9,-4");
    mentions(&refusal(binary::convert(&outside)), &["x: byte ", "damaged"]);
    assert!(read("x", outside.as_bytes()).unwrap_err().line().is_some_and(|at| at >= line as u32));
    let mut bytes = binary::convert(&text);
    let name = bytes.windows(18).position(|window| window == b"PolygonVertexIndex").unwrap();
    // The array's encoding.
    bytes[name + 18 + 5] = 9;
    mentions(&refusal(bytes), &[&format!("x: byte {}: ", name - 13), "damaged"]);
}

#[test]
fn bombs_are_refused_by_their_limits() {
    let limit = |bytes: &[u8], words| {
        let error = read("x.fbx", bytes).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LimitExceeded, "{error}");
        mentions(&error.to_string(), words);
    };
    let mut records = binary::parse(&sample().text());
    records[3].children[1].children[1].values = binary::array_header(b'd', 3 << 28, true, 0);
    limit(&binary::write(&records, 7400, true), &["unpack to 6442"]);
    limit(&binary::convert(&format!("{}{}", "A: {\n".repeat(40), "}".repeat(40))), &["32 deep"]);

    let mut deep = Fbx::new();
    (0..300).fold(ROOT, |parent, _| deep.model("Link", parent, "", &[]));
    limit(deep.text().as_bytes(), &["256 deep"]);
    limit(&binary::convert(&deep.text()), &["256 deep"]);

    let materials = String::from_iter((1..30_000).map(|id| format!("Material:{id},\"\",\"\"\n")));
    limit(Fbx::new().text().replacen("Count: 0\n", &materials, 1).as_bytes(), &["more memory than its limit"]);
}

#[test]
fn models_that_hold_each_other_are_refused() {
    let mut fbx = Fbx::new();
    let first = fbx.model("First", 2, "", &[]);
    fbx.model("Second", first, "", &[]);
    for bytes in [binary::convert(&fbx.text()), fbx.text().into()] {
        assert_eq!(read("x.fbx", &bytes).unwrap_err().file(), Some("x.fbx"));
    }
}

#[test]
fn text_reads_alike_however_it_was_saved() {
    let text = sample().text();
    let wanted = import(&text).files;
    let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in
        [text.replace('\n', "\r\n").into(), text.replace('\n', "\r").into(), format!("\u{feff}{text}").into(), utf16]
    {
        assert!(import_with(bytes, |_| {}).files == wanted);
    }
}

#[test]
fn an_old_text_file_that_ends_before_its_takes_is_cut_off() {
    let text =
        "; FBX 6.1.0 project file\nFBXHeaderExtension: {\nFBXVersion: 6100\n}\nObjects: {\n}\nConnections: {\n}\n";
    let read = |text: &str| vizir_importer::Import::from_bytes("x", text.as_bytes().to_vec(), &Default::default());
    mentions(&read(text).map(drop).unwrap_err().to_string(), &["x:8", "ends before its takes"]);
    assert!(read(&format!("{text}Takes: {{\nCurrent: \"\"\n}}\n")).is_ok());
}
