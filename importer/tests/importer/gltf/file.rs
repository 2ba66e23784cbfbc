//! Builds glTF files.

use crate::support::{Output, import_with, refusal};
use bytemuck::Pod;
use serde_json::{Value, json};
use vizir_formats::scene::{Kind, Node};

pub const TRIANGLE: [f32; 9] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];

pub trait Component: Pod {
    const CODE: u32;
}

macro_rules! components {
    ($($type:ty = $code:literal),*) => { $(impl Component for $type { const CODE: u32 = $code; })* };
}
components!(i8 = 5120, u8 = 5121, i16 = 5122, u16 = 5123, u32 = 5125, f32 = 5126);

/// A file with one buffer. It has no scenes unless it is given some, so all its nodes are shown.
#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Gltf {
    pub fn new() -> Self {
        Self { json: json!({"asset": {"version": "2.0"}}), buffer: Vec::new() }
    }

    /// Returns a file whose node 0 shows mesh 0, which is [`TRIANGLE`].
    pub fn triangle() -> Self {
        let mut file = Self::new();
        let positions = file.floats("VEC3", &TRIANGLE);
        file.show(json!({"attributes": {"POSITION": positions}}));
        file
    }

    /// Appends to one of the top-level lists, and returns the index.
    pub fn add(&mut self, list: &str, item: Value) -> usize {
        let items = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        items.push(item);
        items.len() - 1
    }

    /// Adds a mesh of one primitive and a node that shows it, and returns the node.
    pub fn show(&mut self, primitive: Value) -> usize {
        let mesh = self.add("meshes", json!({"primitives": [primitive]}));
        self.add("nodes", json!({"mesh": mesh}))
    }

    /// Returns the first primitive of the first mesh.
    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    pub fn accessor<T: Component>(&mut self, kind: &str, values: &[T]) -> usize {
        let view = self.view(bytemuck::cast_slice(values));
        let width = match kind {
            "SCALAR" => 1,
            "MAT4" => 16,
            _ => kind[3..].parse().unwrap(),
        };
        let count = values.len() / width;
        self.add("accessors", json!({"bufferView": view, "componentType": T::CODE, "type": kind, "count": count}))
    }

    pub fn floats(&mut self, kind: &str, values: &[f32]) -> usize {
        self.accessor(kind, values)
    }

    pub fn normalized<T: Component>(&mut self, kind: &str, values: &[T]) -> usize {
        let accessor = self.accessor(kind, values);
        self.json["accessors"][accessor]["normalized"] = true.into();
        accessor
    }

    /// Returns an accessor of zeros, which has no view.
    pub fn zeros(&mut self, kind: &str, count: u32) -> usize {
        self.add("accessors", json!({"componentType": f32::CODE, "type": kind, "count": count}))
    }

    /// Replaces some of an accessor's elements.
    pub fn make_sparse(&mut self, accessor: usize, indices: &[u16], values: &[f32]) {
        let [at, with] = [bytemuck::cast_slice(indices), bytemuck::cast_slice(values)].map(|bytes| self.view(bytes));
        self.json["accessors"][accessor]["sparse"] = json!({
            "count": indices.len(),
            "indices": {"bufferView": at, "componentType": u16::CODE},
            "values": {"bufferView": with},
        });
    }

    /// Adds a channel to an animation, which is made if it is the next. `target` is such as `/nodes/0/scale`.
    pub fn animate(&mut self, animation: usize, target: &str, interpolation: &str, times: &[f32], output: usize) {
        if self.json["animations"][animation].is_null() {
            self.add("animations", json!({"channels": [], "samplers": []}));
        }
        let target = match target.split('/').collect::<Vec<_>>()[..] {
            ["", "nodes", node, path] => json!({"node": node.parse::<u32>().unwrap(), "path": path}),
            _ => json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": target}}}),
        };
        let input = self.floats("SCALAR", times);
        let animation = &mut self.json["animations"][animation];
        let samplers = animation["samplers"].as_array_mut().unwrap();
        samplers.push(json!({"input": input, "output": output, "interpolation": interpolation}));
        let channel = json!({"sampler": samplers.len() - 1, "target": target});
        animation["channels"].as_array_mut().unwrap().push(channel);
    }

    /// Returns the `.gltf` text, whose buffer is at `uri`.
    pub fn text(&self, uri: Option<&str>) -> String {
        let mut file = self.json.clone();
        if file.get("buffers").is_none() {
            file["buffers"] = json!([{"byteLength": self.buffer.len()}]);
        }
        if let Some(uri) = uri {
            file["buffers"][0]["uri"] = uri.into();
        }
        serde_json::to_string_pretty(&file).unwrap()
    }

    pub fn embedded(&self) -> String {
        self.text(Some(&data_url("application/octet-stream", &self.buffer)))
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = serde_json::from_str::<Value>(&self.text(None)).unwrap().to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let (json, binary) = (text.len(), self.buffer.len());
        let header = [*b"glTF", word(2), word(28 + json + binary), word(json), *b"JSON"];
        [header.as_flattened(), &text, &word(binary), b"BIN\0", &self.buffer].concat()
    }

    /// Imports it at 4 frames a second.
    pub fn import(&self) -> Output {
        import_with(self.glb(), |options| options.fps = Some(4.0))
    }

    pub fn refusal(&self) -> String {
        refusal(self.glb())
    }
}

pub fn data_url(media_type: &str, bytes: &[u8]) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut url = format!("data:{media_type};base64,");
    for chunk in bytes.chunks(3) {
        let bits = (0..3).fold(0, |bits, at| bits << 8 | usize::from(*chunk.get(at).unwrap_or(&0)));
        url.extend((0..4).map(|at| if at > chunk.len() { '=' } else { DIGITS[bits >> (18 - 6 * at) & 63].into() }));
    }
    url
}

/// Returns what `pick` makes of each node's kind, in order.
pub fn kinds<'a, T>(output: &'a Output, pick: impl Fn(&'a Kind) -> Option<T>) -> Vec<T> {
    output.nodes().into_iter().filter_map(|(node, ..)| pick(&node.kind)).collect()
}

pub fn named<'a>(output: &'a Output, name: &str) -> &'a Node {
    output.nodes().into_iter().map(|(node, ..)| node).find(|node| node.name == name).unwrap()
}
