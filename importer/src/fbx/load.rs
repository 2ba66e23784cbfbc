//! Runs ufbx on bytes in memory, within the limits, and turns its errors and warnings into ours. It opens no file.

use crate::{limits, names};
use ufbx::{AllocatorOpts, ErrorType, FileFormat, IndexErrorHandling, LoadOpts, ProgressCb, SceneRoot, WarningType};
use vizir_formats::{Error, ErrorKind, Result, SourceLocation, WarningKind, Warnings};

/// How many times ufbx reports its progress, at most, while a fault is looked for.
const PROGRESS_REPORTS: u64 = 1 << 24;

/// A file, or a piece of one.
pub struct Input<'a> {
    pub file: &'a SourceLocation,
    /// The size of the whole file, which the limit of memory follows.
    pub file_bytes: u64,
    pub bytes: &'a [u8],
}

impl Input<'_> {
    /// `place_of` gives the place of what was read last before an offset into the bytes.
    pub fn load_fbx(&self, place_of: impl Fn(usize) -> SourceLocation) -> Result<SceneRoot> {
        self.load(FileFormat::Fbx, &[], place_of)
    }

    /// `mtl` is the text of the material libraries.
    pub fn load_obj(&self, mtl: &[u8], place_of: impl Fn(usize) -> SourceLocation) -> Result<SceneRoot> {
        self.load(FileFormat::Obj, mtl, place_of)
    }

    fn load(&self, format: FileFormat, mtl: &[u8], place_of: impl Fn(usize) -> SourceLocation) -> Result<SceneRoot> {
        let memory_limit =
            limits::UFBX_MEMORY_BYTES.min(limits::UFBX_MEMORY_RATIO * self.file_bytes + limits::FBX_SPARE_BYTES);
        let error = match ufbx::load_memory(self.bytes, options(format, mtl, memory_limit)) {
            Ok(scene) => return Ok(scene),
            Err(error) => error,
        };
        if let Some(error) = limit_error(&error, self.file, memory_limit) {
            return Err(error);
        }
        // An error of ufbx has no place. Asking for its progress gives one, but slows it, so that is a second run.
        let mut offset = 0;
        let mut note_progress = |progress: &ufbx::Progress| {
            offset = progress.bytes_read as usize;
            ufbx::ProgressResult::Continue
        };
        let tracing = LoadOpts {
            progress_cb: ProgressCb::Mut(&mut note_progress),
            progress_interval_hint: (self.bytes.len() as u64).div_ceil(PROGRESS_REPORTS),
            ..options(format, mtl, memory_limit)
        };
        drop(ufbx::load_memory(self.bytes, tracing));
        let place = place_of(offset);
        Err(match error.type_ {
            ErrorType::TruncatedFile | ErrorType::EmptyFile => place.error("the file is cut off"),
            ErrorType::UnsupportedVersion => {
                let cause = format!("FBX version {} cannot be read; export it as FBX 2020", error.info());
                place.error(cause).with_kind(ErrorKind::Unsupported)
            }
            _ if error.description == "Failed to load" => place.error("the file is damaged here or just before"),
            _ => place.error(format!("the file is damaged here or just before: {}", error.description)),
        })
    }
}

fn options(file_format: FileFormat, mtl: &[u8], memory_limit: u64) -> LoadOpts<'_> {
    LoadOpts {
        file_format,
        load_external_files: false,
        obj_mtl_data: mtl.into(),
        obj_split_groups: true,
        temp_allocator: allocator(memory_limit),
        result_allocator: allocator(memory_limit),
        node_depth_limit: limits::NODE_DEPTH as u32,
        // A bad index of a position is then an error, and a corner with any other lacks that attribute.
        index_error_handling: IndexErrorHandling::NoIndex,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        use_blender_pbr_material: true,
        skip_skin_vertices: true,
        skip_mesh_parts: true,
        ..LoadOpts::default()
    }
}

pub fn allocator(memory_limit: u64) -> AllocatorOpts {
    AllocatorOpts { memory_limit: memory_limit.try_into().unwrap_or(usize::MAX), ..AllocatorOpts::default() }
}

/// Returns our error for one of ufbx that is about a limit.
pub fn limit_error(error: &ufbx::Error, place: &SourceLocation, memory_limit: u64) -> Option<Error> {
    Some(place.limit_error(match error.type_ {
        ErrorType::MemoryLimit => format!("reading it takes more memory than its limit of {memory_limit} bytes"),
        ErrorType::OutOfMemory => "there is not enough memory to read it".into(),
        ErrorType::NodeDepthLimit => format!("nodes are nested past the limit of {} deep", limits::NODE_DEPTH),
        _ => return None,
    }))
}

/// Passes on what ufbx has dropped or repaired.
pub fn report_warnings(scene: &ufbx::Scene, place: &SourceLocation, warnings: &mut Warnings) {
    if scene.metadata.file_format == FileFormat::Fbx && scene.metadata.version < 6000 {
        let cause = "FBX before version 6 states no axes or unit, and its maps are left out; give --up and --scale";
        warnings.add(WarningKind::Unsupported, place, cause);
    }
    let nodes = scene.nodes.iter().map(|node| &node.element);
    let named =
        nodes.chain(scene.materials.iter().map(|it| &it.element)).chain(scene.anim_stacks.iter().map(|it| &it.element));
    let has_bad_text = scene.metadata.has_warning[WarningType::BadUnicode as usize];
    for element in named.filter(|element| has_bad_text && element.name.contains(char::REPLACEMENT_CHARACTER)) {
        let cause =
            format!("the name \"{}\" is not UTF-8, and some of its letters are lost", names::abridged(&element.name));
        warnings.add(WarningKind::Encoding, place, cause);
    }
    for warning in &scene.metadata.warnings {
        let (kind, cause) = match warning.type_ {
            WarningType::TruncatedArray => (WarningKind::Geometry, "a mesh's layer is too short, and is filled up"),
            WarningType::MissingPolygonMapping => {
                (WarningKind::Geometry, "a mesh's layer has no mapping, and is left out")
            }
            WarningType::BadBase64Content => {
                (WarningKind::MissingTexture, "an embedded image is damaged, and is left out")
            }
            WarningType::DuplicateObjectId => {
                (WarningKind::BrokenLink, "two objects have one id; links lead to the first")
            }
            WarningType::UnsupportedVersion => {
                (WarningKind::Unsupported, "this version of FBX is not known, and may be misread")
            }
            // The others lose nothing.
            _ => continue,
        };
        let element = scene.elements.get(warning.element_id as usize).filter(|element| !element.name.is_empty());
        let subject = element.map(|element| format!("\"{}\": ", names::abridged(&element.name)));
        warnings.add(kind, place, format!("{}{cause}", subject.unwrap_or_default()));
    }
}
