//! Writes glTF 2.0: a `.gltf` file, its buffer and its images. The model's Z-up space becomes glTF's Y-up one here.

use super::{
    File,
    mesh::{Influence, Mesh, Part, Vertex, spaced, triangle_indices},
};
use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, Vec3};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const FPS: f64 = 30.0;
const Y_UP_FROM_Z_UP: DMat3 = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);

/// glTF's codes for the types of components.
const UNSIGNED_BYTE: u32 = 5121;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;

/// The PNG files of a metallic-roughness material.
pub struct Maps {
    pub name: &'static str,
    /// How far the maps reach, in the units of a mesh's UVs.
    pub extent: DVec2,
    pub color: Vec<u8>,
    /// Occlusion, roughness and metalness, in red, green and blue.
    pub orm: Vec<u8>,
    pub normal: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AlphaMode {
    Opaque,
    Mask,
    Blend,
}

/// The numbers multiply the maps. Colours are linear.
#[derive(Clone, Copy)]
pub struct Material {
    pub name: &'static str,
    /// The name of its [`Maps`].
    pub maps: &'static str,
    pub color: DVec3,
    pub roughness: f64,
    pub emission: DVec3,
    pub alpha_mode: AlphaMode,
}

/// An index into one of the file's lists.
pub type Id = usize;

#[derive(Clone, Copy)]
struct WrittenMaps {
    /// The colour, ORM and normal textures.
    textures: [Id; 3],
    extent: DVec2,
}

#[derive(Clone, Copy)]
struct WrittenMaterial {
    id: Id,
    extent: DVec2,
    /// The extent of its plan of occlusion, if it has one.
    plan_extent: Option<DVec2>,
}

#[derive(Default)]
pub struct GltfWriter {
    /// The top-level lists, by their keys.
    lists: BTreeMap<&'static str, Vec<Value>>,
    buffer: Vec<u8>,
    images: Vec<File>,
    lights: Vec<Value>,
    maps: BTreeMap<&'static str, WrittenMaps>,
    materials: BTreeMap<&'static str, WrittenMaterial>,
    /// The samplers and channels of the one animation.
    samplers: Vec<Value>,
    channels: Vec<Value>,
}

/// A node's transform, as glTF's properties.
fn properties(pose: DAffine3) -> [(&'static str, Vec<f64>); 3] {
    let turn = DAffine3::from_mat3(Y_UP_FROM_Z_UP);
    let (scale, rotation, translation) = (turn * pose * turn.inverse()).to_scale_rotation_translation();
    [
        ("translation", translation.to_array().into()),
        ("rotation", rotation.to_array().into()),
        ("scale", scale.to_array().into()),
    ]
}

impl GltfWriter {
    fn push(&mut self, list: &'static str, item: Value) -> Id {
        let list = self.lists.entry(list).or_default();
        list.push(item);
        list.len() - 1
    }

    fn item(&mut self, list: &'static str, id: Id) -> &mut Value {
        &mut self.lists.entry(list).or_default()[id]
    }

    /// Adds an accessor of elements that have `width` components, from their bytes.
    fn accessor(&mut self, component_type: u32, width: usize, components: impl Iterator<Item = [u8; 4]>) -> Id {
        let start = self.buffer.len();
        components.for_each(|bytes| self.buffer.extend_from_slice(&bytes));
        let length = self.buffer.len() - start;
        let view = self.push("bufferViews", json!({"buffer": 0, "byteOffset": start, "byteLength": length}));
        let kind = ["SCALAR", "VEC2", "VEC3", "VEC4"].get(width - 1).unwrap_or(&"MAT4");
        let count = length / (width * if component_type == UNSIGNED_BYTE { 1 } else { 4 });
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": component_type, "type": kind, "count": count}),
        )
    }

    fn floats(&mut self, width: usize, values: impl Iterator<Item = f64>) -> Id {
        self.accessor(FLOAT, width, values.map(|value| (value as f32).to_le_bytes()))
    }

    /// glTF requires the bounds of positions and of key times.
    fn set_bounds(&mut self, accessor: Id, min: &[f32], max: &[f32]) {
        let accessor = self.item("accessors", accessor);
        accessor["min"] = json!(min);
        accessor["max"] = json!(max);
    }

    fn texture(&mut self, name: &str, png: Vec<u8>) -> Id {
        let uri = format!("images/{name}.png");
        let image = self.push("images", json!({"uri": uri}));
        self.images.push((uri, png));
        self.push("textures", json!({"source": image}))
    }

    pub fn maps(&mut self, Maps { name, extent, color, orm, normal }: Maps) {
        let textures = [("color", color), ("orm", orm), ("normal", normal)]
            .map(|(kind, png)| self.texture(&format!("{name}-{kind}"), png));
        self.maps.insert(name, WrittenMaps { textures, extent });
    }

    /// Adds a material. Its maps must have been added.
    pub fn material(&mut self, Material { name, maps, color, roughness, emission, alpha_mode }: Material) {
        let WrittenMaps { textures, extent } = self.maps[maps];
        let [color_map, orm_map, normal_map] = textures.map(|texture| json!({"index": texture}));
        let strength = emission.max_element().max(1.0);
        let material = json!({
            "name": name,
            "pbrMetallicRoughness": {
                "baseColorFactor": color.extend(1.0),
                "baseColorTexture": color_map,
                "roughnessFactor": roughness,
                "metallicRoughnessTexture": orm_map,
            },
            "occlusionTexture": orm_map,
            "normalTexture": normal_map,
            "emissiveFactor": emission / strength,
            "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": strength}},
            "alphaMode": match alpha_mode {
                AlphaMode::Opaque => "OPAQUE",
                AlphaMode::Mask => "MASK",
                AlphaMode::Blend => "BLEND",
            },
            "doubleSided": alpha_mode != AlphaMode::Opaque,
        });
        let id = self.push("materials", material);
        self.materials.insert(name, WrittenMaterial { id, extent, plan_extent: None });
    }

    /// Gives materials an occlusion map that is a plan: it lies on their meshes' X and Y, centred on the origin, with Y
    /// up. That takes a second set of UVs, so it must come before those meshes.
    pub fn occlusion_plan(&mut self, materials: &[&str], png: Vec<u8>, extent: DVec2) {
        let texture = self.texture("plan-occlusion", png);
        for &name in materials {
            let material = self.materials.get_mut(name).expect("the material has been added");
            material.plan_extent = Some(extent);
            let id = material.id;
            self.item("materials", id)["occlusionTexture"] = json!({"index": texture, "texCoord": 1});
        }
    }

    /// Adds a mesh, which any number of nodes can show. Its materials must have been added.
    pub fn mesh(&mut self, name: &str, mesh: &Mesh) -> Id {
        let primitives = mesh.quads.iter().map(|(material, quads)| self.primitive(material, quads, mesh));
        let mesh = json!({"name": name, "primitives": Vec::from_iter(primitives)});
        self.push("meshes", mesh)
    }

    fn primitive(&mut self, material: &str, quads: &[[Vertex; 4]], mesh: &Mesh) -> Value {
        let WrittenMaterial { id: material, extent, plan_extent } = self.materials[material];
        let vertices = quads.as_flattened().iter();
        let positions = vertices.clone().map(|vertex| Y_UP_FROM_Z_UP * vertex.position);
        let position = self.floats(3, positions.clone().flat_map(|position| position.to_array()));
        let [min, max] =
            positions.map(DVec3::as_vec3).fold([Vec3::MAX, Vec3::MIN], |[min, max], it| [min.min(it), max.max(it)]);
        self.set_bounds(position, &min.to_array(), &max.to_array());
        let normal = self.floats(3, vertices.clone().flat_map(|vertex| (Y_UP_FROM_Z_UP * vertex.normal).to_array()));
        let uv =
            self.floats(2, vertices.clone().flat_map(|Vertex { uv, .. }| [uv.x / extent.x, 1.0 - uv.y / extent.y]));
        let mut attributes = json!({"POSITION": position, "NORMAL": normal, "TEXCOORD_0": uv});
        if let Some(extent) = plan_extent {
            let uv = |Vertex { position, .. }: &Vertex| [0.5 + position.x / extent.x, 0.5 - position.y / extent.y];
            attributes["TEXCOORD_1"] = self.floats(2, vertices.clone().flat_map(uv)).into();
        }
        if let Some(influence) = mesh.influence {
            let influences = vertices.clone().map(|vertex| influence(vertex.position));
            let joints = influences.clone().map(|Influence { joints: [first, second], .. }| [first, second, 0, 0]);
            attributes["JOINTS_0"] = self.accessor(UNSIGNED_BYTE, 4, joints).into();
            let weights = influences.flat_map(|Influence { blend, .. }| [1.0 - blend, blend, 0.0, 0.0]);
            attributes["WEIGHTS_0"] = self.floats(4, weights).into();
        }
        if let Some(brightness) = mesh.brightness {
            attributes["COLOR_0"] = self.floats(3, vertices.flat_map(|vertex| [brightness(vertex.position); 3])).into();
        }
        let indices = self.accessor(UNSIGNED_INT, 1, triangle_indices(quads).map(|index| (index as u32).to_le_bytes()));
        json!({"attributes": attributes, "indices": indices, "material": material})
    }

    pub fn node(&mut self, name: &str, mesh: Option<Id>, pose: DAffine3) -> Id {
        let mut node = Value::from_iter(properties(pose));
        node["name"] = name.into();
        if let Some(mesh) = mesh {
            node["mesh"] = mesh.into();
        }
        self.push("nodes", node)
    }

    /// Adds a mesh, and the one node that shows it.
    pub fn object(&mut self, name: &str, mesh: &Mesh, pose: DAffine3) -> Id {
        let mesh = self.mesh(name, mesh);
        self.node(name, Some(mesh), pose)
    }

    /// Adds a part's mesh, and a node at each of its poses. Several nodes are numbered.
    pub fn part(&mut self, Part { name, mesh, poses }: &Part) {
        let mesh = self.mesh(name, mesh);
        for (number, &pose) in (1..).zip(poses) {
            let suffix = if poses.len() > 1 { format!("{number:02}") } else { String::new() };
            self.node(&format!("{name}{suffix}"), Some(mesh), pose);
        }
    }

    pub fn set_children(&mut self, parent: Id, children: &[Id]) {
        self.item("nodes", parent)["children"] = json!(children);
    }

    /// Binds a node's mesh to `joints`. In the mesh as it is modelled, those stand unturned at their `origins`.
    pub fn skin(&mut self, node: Id, joints: &[Id], origins: &[DVec3]) {
        let inverse_bind = |&origin: &DVec3| DMat4::from_translation(Y_UP_FROM_Z_UP * -origin).to_cols_array();
        let matrices = self.floats(16, origins.iter().flat_map(inverse_bind));
        let skin = self.push("skins", json!({"joints": joints, "inverseBindMatrices": matrices}));
        self.item("nodes", node)["skin"] = skin.into();
    }

    /// Gives a node a camera, which looks along the node's Y. `yfov_at` gives its angle in degrees at a time.
    pub fn camera(&mut self, node: Id, seconds: f64, yfov_at: impl Fn(f64) -> f64) {
        let lens = json!({"yfov": yfov_at(0.0).to_radians(), "znear": 0.05});
        let camera = self.push("cameras", json!({"type": "perspective", "perspective": lens}));
        self.item("nodes", node)["camera"] = camera.into();
        let pointer = format!("/cameras/{camera}/perspective/yfov");
        let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
        self.channel(target, seconds, |time| vec![yfov_at(time).to_radians()]);
    }

    /// Gives a node a white spot light, which shines along the node's Y. The angles of its cones are full ones, in degrees.
    pub fn spot_light(&mut self, node: Id, candela: f64, range: f64, cones: [f64; 2]) {
        let [inner, outer] = cones.map(|degrees| degrees.to_radians() / 2.0);
        let spot = json!({"innerConeAngle": inner, "outerConeAngle": outer});
        self.item("nodes", node)["extensions"] = json!({"KHR_lights_punctual": {"light": self.lights.len()}});
        self.lights.push(json!({"type": "spot", "intensity": candela, "range": range, "spot": spot}));
    }

    /// Poses a node by a function of time.
    pub fn animate(&mut self, node: Id, seconds: f64, pose_at: impl Fn(f64) -> DAffine3) {
        for (index, (path, first)) in properties(pose_at(0.0)).into_iter().enumerate() {
            self.item("nodes", node)[path] = first.into();
            self.channel(json!({"node": node, "path": path}), seconds, |time| {
                properties(pose_at(time))[index].1.clone()
            });
        }
    }

    /// Adds a key at every frame, as exporters bake a curve, unless the value never changes.
    fn channel(&mut self, target: Value, seconds: f64, value_at: impl Fn(f64) -> Vec<f64>) {
        let times = spaced(0.0, seconds, (seconds * FPS) as u32 + 1);
        let values = Vec::from_iter(times.clone().map(value_at));
        if values.iter().all(|value| *value == values[0]) {
            return;
        }
        let input = self.floats(1, times);
        self.set_bounds(input, &[0.0], &[seconds as f32]);
        let output = self.floats(values[0].len(), values.into_iter().flatten());
        self.channels.push(json!({"sampler": self.samplers.len(), "target": target}));
        self.samplers.push(json!({"input": input, "output": output}));
    }

    /// Returns `NAME.gltf` and the files that it names. The scene has the nodes that are no other's children.
    pub fn finish(mut self, name: &str, animation: &str) -> Vec<File> {
        let nodes = &self.lists["nodes"];
        let children = Vec::from_iter(nodes.iter().filter_map(|node| node["children"].as_array()).flatten());
        let roots = Vec::from_iter((0..nodes.len()).filter(|&node| !children.contains(&&json!(node))));
        let mut document = json!({
            "asset": {"version": "2.0", "generator": "Vizir's demo"},
            "extensionsUsed": ["KHR_animation_pointer", "KHR_lights_punctual", "KHR_materials_emissive_strength"],
            "scene": 0,
            "scenes": [{"nodes": roots}],
            "buffers": [{"uri": format!("{name}.bin"), "byteLength": self.buffer.len()}],
        });
        // glTF allows no empty list.
        if !self.lights.is_empty() {
            document["extensions"] = json!({"KHR_lights_punctual": {"lights": self.lights}});
        }
        if !self.channels.is_empty() {
            document["animations"] = json!([{"name": animation, "samplers": self.samplers, "channels": self.channels}]);
        }
        for (key, list) in self.lists {
            document[key] = list.into();
        }
        self.images
            .extend([(format!("{name}.gltf"), format!("{document:#}").into()), (format!("{name}.bin"), self.buffer)]);
        self.images
    }
}
