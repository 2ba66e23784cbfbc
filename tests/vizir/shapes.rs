//! Imported shapes, and films of them, for the tests of levels of detail and of culling.

use crate::support::*;
use glam::DVec3;
use std::f64::consts::{PI, TAU};
use vizir::{ImportOptions, Picture, Statistics};

/// Triangles, of which each vertex has a position and a UV.
#[derive(Clone, Default)]
pub struct Shape {
    pub points: Vec<DVec3>,
    pub uvs: Vec<[f64; 2]>,
    pub indices: Vec<usize>,
}

impl Shape {
    /// Returns a grid of quads whose vertices `position_at` computes from u and v. From the front, u runs right and v
    /// up.
    pub fn grid([columns, rows]: [usize; 2], position_at: impl Fn(f64, f64) -> DVec3) -> Self {
        let stride = columns + 1;
        let uv = |at: usize| [(at % stride) as f64 / columns as f64, (at / stride) as f64 / rows as f64];
        let uvs: Vec<_> = (0..stride * (rows + 1)).map(uv).collect();
        let corners = (0..rows).flat_map(|row| (0..columns).map(move |column| row * stride + column));
        let indices = corners.flat_map(|at| [0, 1, stride + 1, 0, stride + 1, stride].map(|offset| at + offset));
        Self { points: uvs.iter().map(|&[u, v]| position_at(u, v)).collect(), uvs, indices: indices.collect() }
    }

    pub fn and(mut self, other: Self) -> Self {
        self.indices.extend(other.indices.iter().map(|index| index + self.points.len()));
        self.points.extend(other.points);
        self.uvs.extend(other.uvs);
        self
    }

    /// Returns the shape as a Collada `<geometry>`.
    pub fn collada(&self, id: &str) -> String {
        let points: Vec<_> = self.points.iter().flat_map(DVec3::to_array).collect();
        let sources =
            float_source(&format!("{id}-p"), 3, &points) + &float_source(&format!("{id}-t"), 2, &self.uvs.concat());
        let indices: String = self.indices.iter().map(|it| format!("{it} ")).collect();
        format!(
            r##"<geometry id="{id}"><mesh>{sources}
            <vertices id="{id}-v"><input semantic="POSITION" source="#{id}-p"/></vertices><triangles count="{}">
            <input semantic="VERTEX" source="#{id}-v" offset="0"/><input semantic="TEXCOORD" source="#{id}-t" offset="0"/>
            <p>{indices}</p></triangles></mesh></geometry>"##,
            self.indices.len() / 3
        )
    }

    /// Imports the shape as `NAME.geo`, from a file that instances it so many times. More instances give it finer LODs.
    pub fn import(&self, fixture: &Fixture, name: &str, instances: usize) {
        let libraries = format!("<library_geometries>{}</library_geometries>", self.collada("g"));
        import_collada(fixture, name, &libraries, &r##"<node><instance_geometry url="#g"/></node>"##.repeat(instances));
    }

    /// Returns a node that shows the shape, once it is imported under this name.
    pub fn model(&self, name: &str, material: &str, attributes: &str) -> String {
        model(name, self.indices.len(), material, attributes)
    }
}

pub fn float_source(id: &str, stride: usize, values: &[f64]) -> String {
    let text: String = values.iter().map(|it| format!("{it} ")).collect();
    format!(
        r##"<source id="{id}"><float_array id="{id}-a" count="{}">{text}</float_array><technique_common>
        <accessor source="#{id}-a" count="{}" stride="{stride}"/></technique_common></source>"##,
        values.len(),
        values.len() / stride
    )
}

/// Writes `NAME.dae`, and imports it into the fixture's folder.
pub fn import_collada(fixture: &Fixture, name: &str, libraries: &str, nodes: &str) {
    let file = format!(
        r##"<COLLADA version="1.4.1">{libraries}<library_visual_scenes><visual_scene id="s">{nodes}</visual_scene>
        </library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"##
    );
    vizir::import(fixture.write(&format!("{name}.dae"), file), fixture.path(""), &ImportOptions::default()).unwrap();
}

fn model(name: &str, indices: usize, material: &str, attributes: &str) -> String {
    let mesh = format!(r#"<Mesh material="{material}.material.xml" batchStart="0" batchCount="{indices}"/>"#);
    format!(r#"<Model geometry="{name}.geo" {attributes}>{mesh}</Model>"#)
}

/// A point of the unit sphere. V runs from the bottom to the top, and u = 0.75 faces +Z.
pub fn on_sphere(u: f64, v: f64) -> DVec3 {
    let ring = if v < 1.0 { (PI * v).sin() } else { 0.0 };
    let (sine, cosine) = (TAU * u.fract()).sin_cos();
    DVec3::new(ring * cosine, -(PI * v).cos(), -ring * sine)
}

/// Imports `ball.geo`: a lumpy ball of radius 1 and 4,608 triangles. More instances give it finer LODs.
pub fn import_ball(fixture: &Fixture, instances: usize) {
    Shape::grid([64, 36], |u, v| on_sphere(u, v) * (1.0 + 0.1 * (3.0 * TAU * v).sin()))
        .import(fixture, "ball", instances);
}

pub fn ball(material: &str, attributes: &str) -> String {
    model("ball", 3 * 4608, material, attributes)
}

pub fn film(fixture: &Fixture, nodes: &str, eyes: &[[f64; 3]]) -> Vec<(Picture, Statistics)> {
    let (mut scene, mut renderer) = fixture.open(nodes).unwrap();
    let view = scene.player().view();
    let shoot = |&eye| {
        (
            renderer.picture(&mut scene, &view.clone().with_pose(eye, [0.0, 0.0, -1.0], [0.0, 1.0, 0.0])).unwrap(),
            renderer.statistics(),
        )
    };
    eyes.iter().map(shoot).collect()
}
