//! `<instance_camera>`: each camera's lens and clip planes.

use super::{
    asset::{Assets, Holder},
    transform,
    tree::Tree,
    xml::Element,
};
use crate::{
    limits,
    source::{AxisConversion, Optics, SourceCamera},
};
use vizir_formats::{Result, WarningKind, Warnings, track::Lens};

/// The numbers of a camera that can be animated.
pub const OPTICS_VALUES: [&str; 7] = ["xfov", "yfov", "xmag", "ymag", "aspect_ratio", "znear", "zfar"];

/// The farthest that a near plane is put where the file's own cannot be trusted.
const SAFE_NEAR: f64 = 0.05;

/// One of a camera's numbers, which a channel may animate.
#[derive(Clone, Copy)]
struct OpticsValue<'a> {
    element: Element<'a>,
    value: f64,
}

/// A camera, as one node holds it.
pub struct CameraInstance<'a> {
    /// The `<camera>`.
    element: Element<'a>,
    node: usize,
    orthographic: bool,
    /// The camera's value for each of [`OPTICS_VALUES`].
    values: [Option<OpticsValue<'a>>; OPTICS_VALUES.len()],
    /// Whether the near and the far plane are the artist's choice.
    trusts_planes: [bool; 2],
    /// The unit of the camera's own distances.
    metres_per_unit: f64,
    /// A camera looks along the -Z of the node that holds it, in that node's axes.
    node_axes: AxisConversion,
}

impl<'a> CameraInstance<'a> {
    /// `is_animated` says whether a channel changes an element.
    pub fn read_all(
        tree: &Tree<'a>,
        assets: &Assets<'a>,
        is_animated: impl Fn(Element<'a>) -> bool,
        warnings: &mut Warnings,
    ) -> Result<Vec<Self>> {
        let mut cameras = Vec::new();
        for (node, instance) in tree.instances("instance_camera") {
            let Some(element) = instance.link_or_warn("url", "camera", warnings) else { continue };
            if cameras.len() == limits::CAMERAS {
                return Err(instance.limit_error(format!("the scene is past the limit of {} cameras", limits::CAMERAS)));
            }
            cameras.push(Self::read(element, tree.holder(node), node, assets, &is_animated, warnings)?);
        }
        Ok(cameras)
    }

    fn read(
        element: Element<'a>,
        holder: Holder<'a>,
        node: usize,
        assets: &Assets<'a>,
        is_animated: impl Fn(Element<'a>) -> bool,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let optics = element.find("perspective").or_else(|| element.find("orthographic"));
        let mut values = [None; OPTICS_VALUES.len()];
        for (slot, name) in values.iter_mut().zip(OPTICS_VALUES) {
            if let Some(element) = optics.and_then(|optics| optics.child(name)) {
                *slot = Some(OpticsValue { element, value: element.number()? });
            }
        }
        let [.., znear, zfar] = values;
        if let Some(near) = znear.filter(|near| near.value < 0.0) {
            let cause = "a near plane behind the camera is moved in front of it; move the camera back to see all";
            near.element.warn(warnings, WarningKind::Camera, cause);
        }
        let asset = assets.held_by(element, holder);
        // A plane that the artist has animated is in use.
        let trusts_planes = [znear, zfar].map(|plane| {
            !asset.exporter.has_idle_clip_planes() || plane.is_some_and(|plane| is_animated(plane.element))
        });
        let orthographic = optics.is_some_and(|optics| optics.name() == "orthographic");
        Ok(Self {
            element,
            node,
            orthographic,
            values,
            trusts_planes,
            metres_per_unit: asset.axes.metres_per_unit,
            node_axes: holder.axes,
        })
    }

    /// Returns the optics, after `animate` has had the chance to change the number of each element.
    pub fn optics(&self, animate: &dyn Fn(Element<'a>, &mut [f64])) -> Optics {
        let current = |OpticsValue { element, mut value }| {
            animate(element, std::slice::from_mut(&mut value));
            value
        };
        let [xfov, yfov, xmag, ymag, aspect, znear, zfar] = self.values.map(|value| value.map(current));
        let metres = |size: Option<f64>| size.map(|size| size * self.metres_per_unit);
        let [x, y] = if self.orthographic { [xmag, ymag].map(metres) } else { [xfov, yfov] };
        let widen = |extent: f64, factor: f64| match self.orthographic {
            true => extent * factor,
            false => 2.0 * ((extent.to_radians() / 2.0).tan() * factor).atan().to_degrees(),
        };
        // Exporters write 0 for "not set".
        let [x, y, aspect] = [x, y, aspect].map(|value| value.filter(|&value| value > 0.0));
        let [trusts_near, trusts_far] = self.trusts_planes;
        Optics {
            lens: Lens {
                orthographic: self.orthographic,
                x: x.or_else(|| Some(widen(y?, aspect?))),
                y: y.or_else(|| Some(widen(x?, 1.0 / aspect?))),
            },
            near: metres(znear).map(|near| if trusts_near { near } else { near.min(SAFE_NEAR) }),
            far: metres(zfar).filter(|_| trusts_far),
        }
    }

    pub fn optics_elements(&self) -> impl Iterator<Item = Element<'a>> {
        self.values.iter().flatten().map(|value| value.element)
    }

    /// Returns the elements whose channels would move or zoom the camera.
    pub fn animatable_elements(&self, tree: &Tree<'a>) -> impl Iterator<Item = Element<'a>> {
        let path = tree.nodes.ancestry(self.node).map(|node| tree.elements[node]);
        path.flat_map(transform::elements).chain(self.optics_elements())
    }

    /// Returns the camera without its animation.
    pub fn source(&self, tree: &Tree) -> SourceCamera {
        SourceCamera {
            place: self.element.place(),
            node: self.node,
            name: tree.nodes.object_name(self.node).or(self.element.label()).unwrap_or("Camera").into(),
            node_from_camera: self.node_axes.node_from_eye(),
            optics: self.optics(&|_, _| {}),
            motion: Default::default(),
        }
    }
}
