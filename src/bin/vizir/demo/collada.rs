//! Writes Collada as OpenCOLLADA for 3ds Max does: Z-up, its ids and extras, and images named by the artist's drive.

use super::mesh::{Corner, Mesh, Point};
use glam::{DMat4, DVec3};
use std::collections::BTreeMap;

pub const FPS: f64 = 30.0;
/// The length of the crane hall's animation.
pub const SECONDS: f64 = 10.0;

/// A Standard material.
#[derive(Clone, Copy)]
pub enum Paint {
    /// An sRGB colour, and how much it shines.
    Plain([f64; 3], f64),
    /// The image of the material's name, and how much it shines.
    Mapped(f64),
    /// That image as the opacity map too, seen from both sides.
    SeeThrough(f64),
    /// Fully self-illuminated.
    Glowing([f64; 3]),
    /// The same, with the image of the material's name.
    Display,
}

#[derive(Default)]
pub struct Document {
    /// The contents of each library.
    libraries: BTreeMap<&'static str, String>,
}

fn list(values: impl IntoIterator<Item = f64>) -> String {
    values.into_iter().map(|value| ((value * 1e6).round() / 1e6 + 0.0).to_string()).collect::<Vec<_>>().join(" ")
}

/// `params` are the names of a row's values.
fn source(id: &str, values: &[f64], params: &[&str]) -> String {
    let (kind, stride) = if params == ["TRANSFORM"] { ("float4x4", 16) } else { ("float", params.len()) };
    let params: String = params.iter().map(|name| format!(r#"<param name="{name}" type="{kind}"/>"#)).collect();
    let (count, rows, values) = (values.len(), values.len() / stride, list(values.iter().copied()));
    format!(
        r##"<source id="{id}"><float_array id="{id}-array" count="{count}">{values}</float_array>
<technique_common><accessor source="#{id}-array" count="{rows}" stride="{stride}">{params}</accessor></technique_common></source>
"##
    )
}

/// A node, with its transforms, instances and children in `body`.
pub fn node(name: &str, body: &str) -> String {
    format!("<node id=\"node-{name}\" name=\"{name}\">\n{body}</node>\n")
}

pub fn translate(position: Point) -> String {
    format!("<translate sid=\"translation\">{}</translate>\n", list(position))
}

pub fn rotate(sid: &str, axis: Point, degrees: f64) -> String {
    format!("<rotate sid=\"{sid}\">{} {degrees}</rotate>\n", list(axis))
}

/// The rows of the transform of a target camera or light.
pub fn aimed(from: DVec3, target: DVec3) -> [f64; 16] {
    let back = (from - target).normalize();
    let right = DVec3::Z.cross(back).normalize();
    let columns = [right.extend(0.0), back.cross(right).extend(0.0), back.extend(0.0), from.extend(1.0)];
    DMat4::from_cols(columns[0], columns[1], columns[2], columns[3]).transpose().to_cols_array()
}

pub fn matrix(rows: [f64; 16]) -> String {
    format!("<matrix sid=\"matrix\">{}</matrix>\n", list(rows))
}

impl Document {
    fn add(&mut self, library: &'static str, item: String) {
        *self.libraries.entry(library).or_default() += &(item + "\n");
    }

    pub fn material(&mut self, name: &str, paint: Paint) {
        let color = |color: [f64; 3]| format!("<color>{} 1</color>", list(color));
        let texture = format!(r#"<texture texture="{name}_png-sampler" texcoord="CHANNEL1"/>"#);
        let blinn = |diffuse: &str, shine: f64, rest: &str| {
            let specular = color([shine; 3]);
            format!(
                "<blinn><diffuse>{diffuse}</diffuse><specular>{specular}</specular><shininess><float>40</float></shininess>{rest}</blinn>"
            )
        };
        let (model, extra) = match paint {
            Paint::Plain(diffuse, shine) => (blinn(&color(diffuse), shine, ""), ""),
            Paint::Mapped(shine) => (blinn(&texture, shine, ""), ""),
            Paint::SeeThrough(shine) => (
                blinn(
                    &texture,
                    shine,
                    &format!(
                        r#"<transparent opaque="A_ONE">{texture}</transparent><transparency><float>1</float></transparency>"#
                    ),
                ),
                r#"<extra><technique profile="MAX3D"><double_sided>1</double_sided></technique></extra>"#,
            ),
            Paint::Glowing(emission) => (format!("<constant><emission>{}</emission></constant>", color(emission)), ""),
            Paint::Display => (format!("<constant><emission>{texture}</emission></constant>"), ""),
        };
        let mut parameters = String::new();
        if model.contains("<texture") {
            self.add("images", format!(r#"<image id="{name}_png"><init_from>file:///C:/Plant%20Models/images/{name}.png</init_from></image>"#));
            parameters = format!(
                r#"<newparam sid="{name}_png-surface"><surface type="2D"><init_from>{name}_png</init_from></surface></newparam>
<newparam sid="{name}_png-sampler"><sampler2D><source>{name}_png-surface</source></sampler2D></newparam>"#
            );
        }
        self.add("effects", format!(r#"<effect id="{name}"><profile_COMMON>{parameters}<technique sid="common">{model}</technique></profile_COMMON>{extra}</effect>"#));
        self.add(
            "materials",
            format!(r##"<material id="{name}-material" name="{name}"><instance_effect url="#{name}"/></material>"##),
        );
    }

    /// Gives an instance of the mesh, which any number of nodes can hold.
    pub fn mesh(&mut self, name: &str, mesh: &Mesh) -> String {
        let (id, corners) = (format!("geom-{name}"), || mesh.quads.values().flatten().flatten());
        let stream = |values: &dyn Fn(&Corner) -> Vec<f64>| corners().flat_map(values).collect::<Vec<f64>>();
        let mut streams = vec![
            ("POSITION", stream(&|it| it.position.to_array().into()), &["X", "Y", "Z"][..]),
            ("NORMAL", stream(&|it| it.normal.to_array().into()), &["X", "Y", "Z"]),
            ("TEXCOORD", stream(&|it| it.uv.to_array().into()), &["S", "T"]),
        ];
        streams
            .extend(mesh.shade.map(|shade| ("COLOR", stream(&|it| vec![shade(it.position); 3]), &["R", "G", "B"][..])));
        let mut body: String = streams
            .iter()
            .map(|(semantic, values, params)| source(&format!("{id}-{semantic}"), values, params))
            .collect();
        body +=
            &format!(r##"<vertices id="{id}-VERTEX"><input semantic="POSITION" source="#{id}-POSITION"/></vertices>"##);
        let semantics = ["VERTEX"].into_iter().chain(streams[1..].iter().map(|(semantic, ..)| *semantic));
        let inputs: String = semantics
            .map(|it| format!(r##"<input semantic="{it}" source="#{id}-{it}" offset="0" set="0"/>"##))
            .collect();
        let (mut first, mut bindings) = (0, String::new());
        for (paint, quads) in &mesh.quads {
            let triangles = (first..).zip(quads).flat_map(|(number, quad)| {
                // At the axis of a turned shape, one half has no area.
                let halves =
                    [[0, 1, 2], [2, 3, 0]].into_iter().filter(|it| quad[it[0]].position != quad[it[1]].position);
                halves.map(move |half| half.map(|corner| (4 * number + corner) as f64))
            });
            let indices: Vec<_> = triangles.flatten().collect();
            body += &format!(
                "\n<triangles material=\"{paint}_1\" count=\"{}\">{inputs}<p>{}</p></triangles>",
                indices.len() / 3,
                list(indices)
            );
            bindings += &format!(
                r##"<instance_material symbol="{paint}_1" target="#{paint}-material"><bind_vertex_input semantic="CHANNEL1" input_semantic="TEXCOORD" input_set="0"/></instance_material>"##
            );
            first += quads.len();
        }
        self.add("geometries", format!(r#"<geometry id="{id}" name="{name}"><mesh>{body}</mesh></geometry>"#));
        format!(
            "<instance_geometry url=\"#{id}\"><bind_material><technique_common>{bindings}</technique_common></bind_material></instance_geometry>\n"
        )
    }

    /// Gives an instance of a light of a kind such as `point`, with 3ds Max's own settings in `extra`.
    pub fn light(&mut self, name: &str, kind: &str, color: [f64; 3], extra: &str) -> String {
        let common = format!("<technique_common><{kind}><color>{}</color></{kind}></technique_common>", list(color));
        let extra = format!(r#"<extra><technique profile="OpenCOLLADA3dsMax">{extra}</technique></extra>"#);
        self.add("lights", format!(r#"<light id="{name}-light" name="{name}">{common}{extra}</light>"#));
        format!("<instance_light url=\"#{name}-light\"/>\n")
    }

    /// Gives an instance of a camera that sees nothing within `near` metres.
    pub fn camera(&mut self, name: &str, xfov: f64, near: f64) -> String {
        let lens = format!(
            r#"<perspective><xfov sid="xfov">{xfov}</xfov><znear>{near}</znear><zfar>1000</zfar></perspective>"#
        );
        self.add("cameras", format!(r#"<camera id="{name}-camera" name="{name}"><optics><technique_common>{lens}</technique_common></optics></camera>"#));
        format!("<instance_camera url=\"#{name}-camera\"/>\n")
    }

    /// A Bézier controller that comes to rest at each key, which is a time and a value.
    pub fn eased(&mut self, target: &str, keys: &[[f64; 2]]) {
        let handle = |key: usize, towards: usize| {
            [keys[key][0] + (keys[towards.min(keys.len() - 1)][0] - keys[key][0]) / 3.0, keys[key][1]]
        };
        let inputs = [
            ("OUTPUT", keys.iter().map(|key| key[1]).collect(), &["X"][..]),
            ("IN_TANGENT", (0..keys.len()).flat_map(|key| handle(key, key.saturating_sub(1))).collect(), &["X", "Y"]),
            ("OUT_TANGENT", (0..keys.len()).flat_map(|key| handle(key, key + 1)).collect(), &["X", "Y"]),
        ];
        self.channel(target, keys.iter().map(|key| key[0]).collect(), "BEZIER", inputs.into());
    }

    /// A node's matrix, sampled at every frame as a target camera's is.
    pub fn baked(&mut self, name: &str, seconds: f64, rows_at: impl Fn(f64) -> [f64; 16]) {
        let times: Vec<f64> = (0..=(seconds * FPS) as u32).map(|frame| f64::from(frame) / FPS).collect();
        let output = ("OUTPUT", times.iter().flat_map(|&time| rows_at(time)).collect(), &["TRANSFORM"][..]);
        self.channel(&format!("node-{name}/matrix"), times, "LINEAR", vec![output]);
    }

    fn channel(&mut self, target: &str, times: Vec<f64>, kind: &str, mut inputs: Vec<(&str, Vec<f64>, &[&str])>) {
        let (id, count) = (target.replace('/', "_"), times.len());
        inputs.insert(0, ("INPUT", times, &["TIME"]));
        let mut body: String = inputs
            .iter()
            .map(|(semantic, values, params)| source(&format!("{id}-{semantic}"), values, params))
            .collect();
        body += &format!(
            r##"<source id="{id}-INTERPOLATION"><Name_array id="{id}-kinds" count="{count}">{}</Name_array><technique_common><accessor source="#{id}-kinds" count="{count}"><param name="INTERPOLATION" type="name"/></accessor></technique_common></source>"##,
            vec![kind; count].join(" ")
        );
        let semantics = inputs.iter().map(|(semantic, ..)| *semantic).chain(["INTERPOLATION"]);
        let links: String = semantics.map(|it| format!(r##"<input semantic="{it}" source="#{id}-{it}"/>"##)).collect();
        self.add("animations", format!(r##"<animation>{body}<sampler id="{id}-sampler">{links}</sampler><channel source="#{id}-sampler" target="{target}"/></animation>"##));
    }

    pub fn finish(self, nodes: &str) -> String {
        let libraries: String = self
            .libraries
            .iter()
            .map(|(name, items)| format!("<library_{name}>\n{items}</library_{name}>\n"))
            .collect();
        format!(
            r##"<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><contributor><authoring_tool>Vizir's demo, in the style of OpenCOLLADA for 3ds Max</authoring_tool></contributor>
<created>2026-01-01T00:00:00</created><modified>2026-01-01T00:00:00</modified><unit name="meter" meter="1"/><up_axis>Z_UP</up_axis></asset>
{libraries}<library_visual_scenes><visual_scene id="MaxScene">
{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#MaxScene"/></scene>
</COLLADA>
"##
        )
    }
}
