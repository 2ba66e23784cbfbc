//! `<instance_camera>`: each camera's lens, and its pose in scene space at every frame.

use super::{
    animation::{Channel, Channels, FrameRange, LENS_VALUES, TransformStack, apply_channels, cuts, frame_range},
    asset::{Asset, AxisConversion, Exporter},
    transform,
    tree::Tree,
    xml::Element,
};
use crate::{
    limits,
    source::{SourceCamera, check_transform},
};
use rayon::prelude::*;
use vizir_formats::{
    Result, WarningKind, Warnings,
    track::{Frame, Lens},
    transform::look_rotation,
};

/// The farthest that a near plane is put where the file's own cannot be trusted.
const SAFE_NEAR: f64 = 0.05;

/// One of a lens's numbers, which a channel may animate.
#[derive(Clone, Copy)]
struct LensValue<'a> {
    element: Element<'a>,
    value: f64,
}

/// A camera before its motion is sampled.
pub struct CameraInstance<'a> {
    /// The `<camera>`.
    element: Element<'a>,
    node: usize,
    /// The `<node>`s from the outermost down to its own.
    path: Vec<Element<'a>>,
    orthographic: bool,
    /// The camera's value for each of [`LENS_VALUES`].
    lens_values: [Option<LensValue<'a>>; LENS_VALUES.len()],
    near: Option<f64>,
    far: Option<f64>,
    axes: AxisConversion,
}

impl<'a> CameraInstance<'a> {
    pub fn read_all(tree: &Tree<'a>, asset: Asset, warnings: &mut Warnings) -> Result<Vec<Self>> {
        let mut cameras = Vec::new();
        for (node, instance) in tree.instances("instance_camera") {
            let Some(element) = instance.link_or_warn("url", "camera", warnings) else { continue };
            if cameras.len() == limits::CAMERAS {
                return Err(instance.limit_error(format!("the scene is past the limit of {} cameras", limits::CAMERAS)));
            }
            cameras.push(Self::read(element, node, tree, asset, warnings)?);
        }
        Ok(cameras)
    }

    fn read(element: Element<'a>, node: usize, tree: &Tree<'a>, asset: Asset, warnings: &mut Warnings) -> Result<Self> {
        let optics = element.find("perspective").or_else(|| element.find("orthographic"));
        let read_value = |name| -> Result<Option<LensValue<'a>>> {
            let element = optics.and_then(|optics| optics.child(name));
            element.map(|element| Ok(LensValue { element, value: element.number()? })).transpose()
        };
        let mut lens_values = [None; LENS_VALUES.len()];
        for (slot, name) in lens_values.iter_mut().zip(LENS_VALUES) {
            *slot = read_value(name)?;
        }
        let znear = read_value("znear")?;
        if let Some(near) = znear.filter(|near| near.value < 0.0) {
            let cause = "a near plane behind the camera is moved in front of it; move the camera back to see all";
            near.element.warn(warnings, WarningKind::Camera, cause);
        }
        let metres = |plane: LensValue| plane.value * asset.axes.metres_per_unit;
        let mut near = znear.map(metres);
        let mut far = read_value("zfar")?.map(metres);
        // 3ds Max writes clip planes even when clipping is off, and then they cut the scene in two.
        if asset.exporter == Exporter::Max {
            near = near.map(|near| near.min(SAFE_NEAR));
            far = None;
        }
        let mut path: Vec<_> = tree.nodes.ancestry(node).map(|node| tree.elements[node]).collect();
        path.reverse();
        let orthographic = optics.is_some_and(|optics| optics.name() == "orthographic");
        Ok(Self { element, node, path, orthographic, lens_values, near, far, axes: asset.axes })
    }

    /// Returns the lens, given the `current` value of each of its numbers.
    fn lens(&self, current: impl Fn(LensValue<'a>) -> f64) -> Lens {
        let [xfov, yfov, xmag, ymag, aspect] = self.lens_values.map(|value| value.map(&current));
        let metres = |size: Option<f64>| size.map(|size| size * self.axes.metres_per_unit);
        let [x, y] = if self.orthographic { [xmag, ymag].map(metres) } else { [xfov, yfov] };
        let widen = |extent: f64, factor: f64| match self.orthographic {
            true => extent * factor,
            false => 2.0 * ((extent.to_radians() / 2.0).tan() * factor).atan().to_degrees(),
        };
        // Exporters write 0 for "not set".
        let [x, y, aspect] = [x, y, aspect].map(|value| value.filter(|&value| value > 0.0));
        Lens {
            orthographic: self.orthographic,
            x: x.or_else(|| Some(widen(y?, aspect?))),
            y: y.or_else(|| Some(widen(x?, 1.0 / aspect?))),
        }
    }

    fn lens_elements(&self) -> impl Iterator<Item = Element<'a>> {
        self.lens_values.iter().flatten().map(|value| value.element)
    }

    /// Returns the elements whose channels would move or zoom the camera.
    pub fn animatable_elements(&self) -> impl Iterator<Item = Element<'a>> {
        self.path.iter().flat_map(|&node| transform::elements(node)).chain(self.lens_elements())
    }

    fn channels(&self, channels: &'a Channels<'a>) -> impl Iterator<Item = &'a Channel<'a>> {
        self.animatable_elements().flat_map(|element| channels.on(element))
    }

    fn sample(&self, tree: &Tree, range: FrameRange, channels: &'a Channels<'a>) -> Result<SourceCamera> {
        let stack = TransformStack::new(self.path.iter().copied(), channels)?;
        let node_from_camera = self.axes.node_from_eye();
        let frame = |index| {
            let time = range.time(index);
            let scene_from_camera = self.axes.transform(&stack.at(time)) * node_from_camera;
            check_transform(&scene_from_camera, || tree.nodes[self.node].place.clone())?;
            let lens = self.lens(|LensValue { element, mut value }| {
                apply_channels(channels.on(element), time, std::slice::from_mut(&mut value));
                value
            });
            Ok(Frame {
                position: scene_from_camera.translation,
                rotation: look_rotation(&scene_from_camera),
                lens,
                cut: false,
            })
        };
        let mut frames: Vec<Frame> =
            (0..range.count).into_par_iter().with_min_len(256).map(frame).collect::<Result<_>>()?;
        for cut in cuts(self.channels(channels), range) {
            frames[cut as usize].cut = true;
        }
        let lens_channel = self.lens_elements().flat_map(|element| channels.on(element)).next();
        Ok(SourceCamera {
            place: self.element.place(),
            node: self.node,
            name: tree.nodes.object_name(self.node).or(self.element.label()).unwrap_or("Camera").into(),
            node_from_camera,
            lens: self.lens(|lens_value| lens_value.value),
            near: self.near,
            far: self.far,
            start: range.time(0),
            frames,
            lens_animation: lens_channel.map(|channel| channel.element.place()),
        })
    }
}

/// Samples each camera over the span of its own keys.
pub fn sample<'a>(
    cameras: &[CameraInstance<'a>],
    tree: &Tree,
    channels: &'a Channels<'a>,
    fps: f64,
) -> Result<Vec<SourceCamera>> {
    let ranges = cameras.iter().map(|camera| frame_range(camera.channels(channels), fps));
    let ranges: Vec<FrameRange> = ranges.collect::<Result<_>>()?;
    let total: usize = ranges.iter().map(|range| range.count).sum();
    if total as u64 > limits::CAMERA_FRAMES {
        let cause = format!("the cameras have {total} frames, past the limit of {}", limits::CAMERA_FRAMES);
        return Err(tree.scene().limit_error(cause));
    }
    cameras.iter().zip(ranges).map(|(camera, range)| camera.sample(tree, range, channels)).collect()
}
