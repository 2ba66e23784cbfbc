//! Tells a model file's format: by its content and, where that says nothing, by its name.

use super::{Archive, OpenFile};
use encoding_rs::UTF_8;
use vizir_formats::{Error, ErrorKind, Result};

/// How much of a file's start is looked at. It has room for a licence in a comment.
const HEAD_BYTES: u64 = 16 << 10;

/// A format that has a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `.dae`, or a `.zae` archive.
    Collada,
    /// Binary or text.
    Fbx,
    /// `.gltf` or `.glb`.
    Gltf,
    Obj,
}

/// A kind of file that people try to import, and that has no reader.
struct ForeignFormat {
    /// With its article.
    name: &'static str,
    extensions: &'static [&'static str],
    /// What such a file may start with.
    signatures: &'static [&'static [u8]],
    advice: &'static str,
}

const CONVERT: &str = "open it in 3ds Max or Blender, and export FBX or glTF";
const TESSELLATE: &str = "export a mesh from the CAD program, as FBX, glTF or OBJ";
const EXPORT_FBX: &str = "export it from there as FBX";
const UNPACK: &str = "unpack it, and name the model within";
const NAME_THE_MODEL: &str = "name the model that it belongs to";

#[rustfmt::skip]
const FOREIGN_FORMATS: &[ForeignFormat] = &[
    foreign("a 3ds Max scene", &["max"], &[], "export it from 3ds Max as FBX or glTF"),
    foreign("a Blender scene", &["blend", "blend1"], &[b"BLENDER"], "export it from Blender as glTF or FBX"),
    foreign("a Maya scene", &["ma", "mb"], &[b"//Maya ASCII", b"FOR4", b"FOR8"], EXPORT_FBX),
    foreign("a Cinema 4D scene", &["c4d"], &[], EXPORT_FBX),
    foreign("a Houdini scene", &["hip", "hiplc", "hipnc"], &[], EXPORT_FBX),
    foreign("a LightWave or Modo file", &["lwo", "lws", "lxo"], &[], EXPORT_FBX),
    foreign("a Revit or Navisworks model", &["rvt", "rfa", "nwd", "nwc"], &[], EXPORT_FBX),
    foreign("a SketchUp model", &["skp"], &[b"\xFF\xFE\xFF\x0ES\0k\0e\0t\0"], "export it from SketchUp as Collada, FBX or glTF"),
    foreign("a Rhino model", &["3dm"], &[b"3D Geometry File Format"], TESSELLATE),
    foreign("a 3D Studio (3DS) file", &["3ds"], &[], CONVERT),
    foreign("a USD file", &["usd", "usda", "usdc", "usdz"], &[b"#usda", b"PXR-USDC"], CONVERT),
    foreign("an Alembic file", &["abc"], &[b"Ogawa"], CONVERT),
    foreign("an STL file", &["stl"], &[b"solid ", b"solid\n", b"solid\r"], CONVERT),
    foreign("a PLY file", &["ply"], &[b"ply\n", b"ply\r"], CONVERT),
    foreign("a 3MF file", &["3mf"], &[], CONVERT),
    foreign("a VRML or X3D file", &["wrl", "vrml", "x3d", "x3dv"], &[b"#VRML", b"#X3D"], CONVERT),
    foreign("an OpenFlight file", &["flt"], &[], CONVERT),
    foreign("an OpenSceneGraph file", &["osg", "osgb", "osgt", "ive"], &[], "convert it to FBX or Collada with osgconv"),
    foreign("an AutoCAD drawing", &["dwg", "dxf"], &[b"AC10"], TESSELLATE),
    foreign("a STEP or IFC file", &["step", "stp", "ifc"], &[b"ISO-10303-21"], TESSELLATE),
    foreign("a CAD model", &["iges", "igs", "jt", "x_t", "sat", "sldprt", "sldasm", "ipt", "iam", "catpart", "f3d", "fcstd"], &[], TESSELLATE),
    // 3ds Max, Revit and others all save in Microsoft's Compound File format.
    foreign("the scene file of 3ds Max or another program", &[], &[b"\xD0\xCF\x11\xE0"], EXPORT_FBX),
    foreign("a compressed file", &["7z", "rar", "gz", "zst"], &[b"7z\xBC\xAF", b"Rar!", b"\x1F\x8B", b"\x28\xB5\x2F\xFD"], UNPACK),
    foreign("a material library", &["mtl"], &[b"newmtl "], NAME_THE_MODEL),
    foreign("an image", &["png", "jpg", "jpeg", "tga", "dds"], &[b"\x89PNG", b"\xFF\xD8\xFF", b"DDS "], NAME_THE_MODEL),
    foreign("a Git LFS pointer", &[], &[b"version https://git-lfs"], "run `git lfs pull` to get the model itself"),
    foreign("a web page", &["html", "htm"], &[b"<!DOCTYPE html", b"<!doctype html"], "download the model itself"),
];

const fn foreign(
    name: &'static str,
    extensions: &'static [&'static str],
    signatures: &'static [&'static [u8]],
    advice: &'static str,
) -> ForeignFormat {
    ForeignFormat { name, extensions, signatures, advice }
}

impl Format {
    /// Returns the format of a file whose name ends in `extension`, or an error that says what to export instead.
    ///
    /// A file that is too damaged to tell goes to the reader of its extension, which can say where the damage is.
    pub fn detect(file: &OpenFile, extension: &str) -> Result<Self> {
        let extension = extension.to_ascii_lowercase();
        let head = &mut vec![0; file.size().min(HEAD_BYTES) as usize][..];
        file.read_at(0, head)?;
        let (text, ..) = UTF_8.decode(head);
        let text = text.trim_start();
        if let Some(format) = Self::by_signature(head, text) {
            return Ok(format);
        }
        let by_name = FOREIGN_FORMATS.iter().find(|foreign| foreign.extensions.contains(&extension.as_str()));
        let starts_with = |signature: &&[u8]| head.starts_with(signature) || text.as_bytes().starts_with(signature);
        let by_content = || FOREIGN_FORMATS.iter().find(|foreign| foreign.signatures.iter().any(starts_with));
        if let Some(ForeignFormat { name, advice, .. }) = by_name.or_else(by_content) {
            return Err(refusal(file, &extension, &format!("this is {name}, which Vizir cannot import; {advice}")));
        }
        if head.starts_with(Archive::SIGNATURE) {
            return Ok(Self::Collada);
        }
        if head.is_empty() {
            return Err(file.place.error("the file is empty"));
        }
        let unknown = || refusal(file, &extension, "this is no model that Vizir knows; export it as FBX or glTF");
        Self::by_extension(&extension).or_else(|| Self::by_first_character(text)).ok_or_else(unknown)
    }

    /// Returns the format that a file's start shows beyond doubt. `text` is `head` decoded, without leading space.
    fn by_signature(head: &[u8], text: &str) -> Option<Self> {
        let first_statement =
            |comment| text.lines().map(str::trim).find(|it| !it.is_empty() && !it.starts_with(comment));
        let is_fbx_text = text.starts_with("; FBX")
            || first_statement(';').is_some_and(|statement| statement.starts_with("FBXHeaderExtension"));
        if head.starts_with(b"Kaydara FBX Binary") || is_fbx_text {
            Some(Self::Fbx)
        } else if head.starts_with(b"glTF") || text.starts_with('{') && text.contains("\"asset\"") {
            Some(Self::Gltf)
        } else if text.starts_with('<') && text.contains("<COLLADA") {
            Some(Self::Collada)
        } else {
            let keyword = first_statement('#')?.split_once([' ', '\t'])?.0;
            matches!(keyword, "mtllib" | "usemtl" | "o" | "g" | "v" | "vt" | "vn").then_some(Self::Obj)
        }
    }

    fn by_extension(extension: &str) -> Option<Self> {
        match extension {
            "dae" | "zae" => Some(Self::Collada),
            "fbx" => Some(Self::Fbx),
            "gltf" | "glb" => Some(Self::Gltf),
            "obj" => Some(Self::Obj),
            _ => None,
        }
    }

    /// Takes any XML for Collada and any JSON for glTF. UTF-16 with no byte-order mark has a zero beside each letter.
    fn by_first_character(text: &str) -> Option<Self> {
        match text.trim_start_matches('\0').chars().next()? {
            '<' => Some(Self::Collada),
            '{' => Some(Self::Gltf),
            _ => None,
        }
    }
}

fn refusal(file: &OpenFile, extension: &str, cause: &str) -> Error {
    let despite = if Format::by_extension(extension).is_some() { "despite its name, " } else { "" };
    let formats = "It reads FBX (.fbx), glTF (.gltf, .glb), Collada (.dae, .zae) and OBJ (.obj)";
    file.place.error(format!("{despite}{cause}. {formats}")).with_kind(ErrorKind::Unsupported)
}
