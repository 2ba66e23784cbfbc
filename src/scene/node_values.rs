//! The values of a node that commands can change, as a snapshot holds them.

use super::{material_overrides::MeshOverrides, node::Node};
use serde::{Deserialize, Serialize};
use vizir_formats::{
    scene::{Anchor, CameraOutput, Kind, Label, MorphWeight, Shape, panel::Values},
    transform::Transform,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeValues {
    pub local: Transform,
    visible: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_observer_only: bool,
    pub(super) opacity: u16,
    attributes: Attributes,
    pub(super) overrides: Option<Box<MeshOverrides>>,
}

/// The attributes of a node's type that commands set. A command that sets another must add it here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Attributes {
    None,
    Model { morphs: Vec<MorphWeight> },
    Light { color: [f64; 3], radius: Option<f64>, fov: f64, hotspot: f64 },
    LightPoints { color: [f64; 3] },
    Fog { color: [f64; 3], density: f64, start: f64, end: Option<f64> },
    Emitter { rate: f64, spread: f64, force: [f64; 3] },
    Overlay { text: Option<String>, at: [f64; 2], height: f64, color: [f64; 4] },
    Portal { open: bool },
    Rope { length: f64, anchors: Vec<Anchor> },
    Shape(Box<Shape>),
    Panel(Values),
    Label(Box<Label>),
    Cctv { pan: f64, tilt: f64, zoom: f64 },
}

impl NodeValues {
    pub(super) fn of(node: &Node) -> Self {
        Self {
            local: *node.local(),
            visible: node.visible,
            is_observer_only: node.is_observer_only(),
            opacity: node.own_opacity,
            attributes: Attributes::of(&node.kind),
            overrides: node.overrides().cloned().map(Box::new),
        }
    }

    pub(super) fn write(&self, node: &mut Node) {
        *node.local_mut() = self.local;
        node.visible = self.visible;
        node.edits_mut().is_observer_only = self.is_observer_only;
        node.own_opacity = self.opacity;
        node.edits_mut().overrides.clone_from(&self.overrides);
        // Writing gives the node a declaration of its own.
        if self.attributes != Attributes::of(&node.kind) {
            self.attributes.clone().write(&mut node.kind);
        }
    }
}

impl Attributes {
    fn of(kind: &Kind) -> Self {
        match kind {
            Kind::Model(model) => Self::Model { morphs: model.morphs.clone() },
            Kind::Light(light) => {
                Self::Light { color: light.color, radius: light.radius, fov: light.fov, hotspot: light.hotspot }
            }
            Kind::LightPoints(points) => Self::LightPoints { color: points.color },
            Kind::Fog(fog) => Self::Fog { color: fog.color, density: fog.density, start: fog.start, end: fog.end },
            Kind::Emitter(emitter) => {
                Self::Emitter { rate: emitter.rate, spread: emitter.spread, force: emitter.force }
            }
            Kind::Overlay(overlay) => Self::Overlay {
                text: overlay.text.clone(),
                at: overlay.at,
                height: overlay.height,
                color: overlay.color,
            },
            Kind::Portal(portal) => Self::Portal { open: portal.open },
            Kind::Rope(rope) => Self::Rope { length: rope.length, anchors: rope.anchors.clone() },
            Kind::Shape(shape) => Self::Shape(shape.clone()),
            Kind::Panel(panel) => Self::Panel(panel.values.clone()),
            Kind::Label(label) => Self::Label(label.clone()),
            Kind::Camera(camera) if let Some(CameraOutput { pan, tilt, zoom, .. }) = camera.output => {
                Self::Cctv { pan, tilt, zoom }
            }
            _ => Self::None,
        }
    }

    fn write(self, kind: &mut Kind) {
        match (self, kind) {
            (Self::Model { morphs }, Kind::Model(model)) => model.morphs = morphs,
            (Self::Light { color, radius, fov, hotspot }, Kind::Light(light)) => {
                light.color = color;
                light.radius = radius;
                light.fov = fov;
                light.hotspot = hotspot;
            }
            (Self::LightPoints { color }, Kind::LightPoints(points)) => points.color = color,
            (Self::Fog { color, density, start, end }, Kind::Fog(fog)) => {
                fog.color = color;
                fog.density = density;
                fog.start = start;
                fog.end = end;
            }
            (Self::Emitter { rate, spread, force }, Kind::Emitter(emitter)) => {
                emitter.rate = rate;
                emitter.spread = spread;
                emitter.force = force;
            }
            (Self::Overlay { text, at, height, color }, Kind::Overlay(overlay)) => {
                overlay.text = text;
                overlay.at = at;
                overlay.height = height;
                overlay.color = color;
            }
            (Self::Portal { open }, Kind::Portal(portal)) => portal.open = open,
            (Self::Rope { length, anchors }, Kind::Rope(rope)) => {
                rope.length = length;
                rope.anchors = anchors;
            }
            (Self::Shape(stated), Kind::Shape(shape)) => *shape = stated,
            (Self::Panel(values), Kind::Panel(panel)) => panel.values = values,
            (Self::Label(stated), Kind::Label(label)) => *label = stated,
            (Self::Cctv { pan, tilt, zoom }, Kind::Camera(camera)) => {
                let Some(output) = &mut camera.output else { return };
                output.pan = pan;
                output.tilt = tilt;
                output.zoom = zoom;
            }
            _ => {}
        }
    }
}
