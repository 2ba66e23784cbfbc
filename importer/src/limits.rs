//! What an import refuses. Each limit is checked before the memory for it is taken; `docs/importing.md` lists them.
//!
//! The limits of elements, nodes and their names admit a million instances as exporters write them. Any other count's
//! limit is what fits about two thirds of 1 GiB, at the cost given beside it.

use vizir_formats::{Result, SourceLocation};

/// The size of a model file, an archive, an entry of an archive or any file that a model names.
pub const FILE_BYTES: u64 = 2 << 30;
/// All the files that a model names, together: its buffers, XRefs and images.
pub const LINKED_BYTES: u64 = 8 << 30;
/// The entries that are read from an archive may unpack to this many times their packed size, and the spare bytes
/// below. Collada text packs 3 to 30 times; deflate can reach 1000.
pub const UNPACK_RATIO: u64 = 50;
/// The spare bytes for the Collada file: as much text as is parsed in a second, however it is written.
pub const SPARE_TEXT_BYTES: u64 = 32 << 20;
/// The spare bytes for all entries, since an image of one colour packs as well as a bomb.
pub const SPARE_BYTES: u64 = 256 << 20;
/// XML elements, at 64 bytes, and separately XML attributes, at 40 and 16 more for an id. An instance with a
/// matrix and a material takes 7 elements and 9 attributes.
pub const ELEMENTS: usize = 16_000_000;
/// How deep XML elements, or JSON values, nest.
pub const ELEMENT_DEPTH: usize = 1000;
/// The objects and arrays of a glTF file's JSON, at 150 bytes or less. An instance takes 4, and a mesh of its own 15.
pub const JSON_CONTAINERS: usize = 16_000_000;
/// All its values, at 24 bytes or less.
pub const JSON_VALUES: usize = 64_000_000;
/// The items of one of its arrays or objects, such as the nodes or the accessors.
pub const JSON_LIST_ITEMS: usize = NODES as usize;
/// What is decoded from a glTF file's buffers may take this many times the size of the file and its buffers, and the spare
/// bytes below. Plain meshes take about 3 times, and meshopt-compressed ones 10 to 60.
pub const DECODE_RATIO: u64 = 100;
/// The spare bytes for what a small file makes of sparse and shared accessors.
pub const SPARE_DECODED_BYTES: u64 = 16 << 20;
/// All that is decoded, whatever the size of the file.
pub const DECODED_BYTES: u64 = 8 << 30;
/// The materials of a glTF file, at about 3000 bytes and a file each.
pub const MATERIALS: usize = 200_000;
/// The length of a `name` or an `id`.
pub const NAME_BYTES: usize = 4096;
/// Scene nodes, every instance counted, and every part and morph weight of its mesh: about 600 bytes with their text.
/// It is the engine's limit, so that every import opens.
pub const NODES: u64 = vizir_formats::scene::MAX_NODES;
/// The names that those nodes hold, their own and their files'. Each byte is held about three times.
pub const NODE_TEXT_BYTES: usize = 256 << 20;
/// The XML elements within nodes, every instance counted. Each is read once for each instance, so this bounds the time.
pub const INSTANCED_ELEMENTS: u64 = 32_000_000;
/// The joints of skins, every instance counted, at 16 bytes.
pub const INSTANCED_JOINTS: u64 = 16_000_000;
/// The weights of one skin beyond each vertex's first four. They go to the adapter for every view, at 8 bytes.
pub const FURTHER_INFLUENCES: usize = 4_000_000;
/// How deep scene nodes nest, through instances too.
pub const NODE_DEPTH: usize = 256;
/// The paths of other Collada files that a model and its XRefs name, counted once in each file. Each costs a search.
pub const COLLADA_XREFS: usize = 10_000;
/// The units and up axes that nodes may give one Collada mesh. It is read and stored once for each.
pub const COLLADA_MESH_UNITS: usize = 16;
/// The skins and morphs of one Collada mesh. A chain that loops ends here too.
pub const COLLADA_CONTROLLERS: usize = 16;
/// Cameras, every instance counted. Each holds the whole path of nodes above it.
pub const CAMERAS: usize = 10_000;
/// Lights, every instance counted, at twice the cost of other nodes.
pub const LIGHTS: usize = 100_000;
/// Frames of one camera or one clip.
pub const TRACK_FRAMES: u64 = 1_000_000;
/// Frames of all cameras together: about 350 bytes with their text.
pub const CAMERA_FRAMES: u64 = 2_000_000;
/// Named clips, each of which is a file.
pub const CLIPS: usize = 10_000;
/// The channels of named clips, counted for each clip that plays them: about 500 bytes.
pub const CLIP_CHANNELS: usize = 1_000_000;
/// Moving nodes and values times their clip's frames, over all clips: 40 bytes, and as many in the file.
pub const CLIP_SAMPLES: u64 = 8_000_000;

/// The spare bytes for the arrays of a binary FBX file, which may unpack to [`UNPACK_RATIO`] times its size, and for ufbx's
/// memory.
pub const FBX_SPARE_BYTES: u64 = 64 << 20;
/// ufbx may take this many times a file's size for its result, and as much again while it works. It needs about 10 times
/// for a text of nothing but models.
pub const UFBX_MEMORY_RATIO: u64 = 64;
/// The most that ufbx may take for either, whatever the file's size.
pub const UFBX_MEMORY_BYTES: u64 = 8 << 30;
/// The same for tessellating one NURBS object.
pub const UFBX_NURBS_BYTES: u64 = 256 << 20;
/// The order of a NURBS object, whose square is the cost of a point.
pub const NURBS_ORDER: u32 = 16;
/// How deep the records of an FBX file nest. It is ufbx's limit too.
pub const FBX_RECORD_DEPTH: usize = 32;
/// The skin weights and morph offsets of all an FBX file's meshes, at up to 28 bytes.
pub const FBX_DEFORMER_VALUES: u64 = 24_000_000;
/// The animated values of all an FBX file's takes, at about 300 bytes.
pub const FBX_CHANNELS: u64 = 2_000_000;

/// Counts nodes and the bytes of their names against [`NODES`] and [`NODE_TEXT_BYTES`]. Both multiply with a scene's
/// instances, so the file's size does not bound them.
#[derive(Default)]
pub struct NodeBudget {
    nodes: u64,
    text_bytes: usize,
}

impl NodeBudget {
    /// Adds to the counts. If that passes a limit, the error names `place`.
    pub fn charge(&mut self, nodes: usize, text_bytes: usize, place: &SourceLocation) -> Result<()> {
        self.nodes += nodes as u64;
        self.text_bytes += text_bytes;
        let limit = if self.nodes > NODES {
            format!("{NODES} nodes")
        } else if self.text_bytes > NODE_TEXT_BYTES {
            format!("{NODE_TEXT_BYTES} bytes of names")
        } else {
            return Ok(());
        };
        Err(place.limit_error(format!("with its instances and their parts the scene is past the limit of {limit}")))
    }

    /// Takes back one node, which was merged into another.
    pub fn refund_node(&mut self) {
        self.nodes -= 1;
    }
}
