//! A node's transform at a moment. ufbx composes its pivots and offsets; aiming at a target is done here.

use super::{
    context::{Context, Exporter},
    properties::{Moment, Properties, affine},
};
use glam::{DAffine3, DMat3, DVec3};
use ufbx::Node;

/// The properties of a node that make up its transform.
pub const TRANSFORM_PROPERTIES: &[&str] = &[
    "Lcl Translation",
    "Lcl Rotation",
    "Lcl Scaling",
    "PreRotation",
    "PostRotation",
    "RotationOffset",
    "RotationOrder",
    "RotationPivot",
    "ScalingOffset",
    "ScalingPivot",
];
/// The properties of a target camera that turn it about its line of sight.
pub const ROLL_PROPERTIES: &[&str] = &["Roll", "UpVector"];

/// Which way something looks in its node's space.
#[derive(Clone, Copy)]
pub struct Eye {
    forward: DVec3,
    up: DVec3,
}

impl Eye {
    pub const CAMERA: Self = Self { forward: DVec3::X, up: DVec3::Y };
    pub const LIGHT: Self = Self { forward: DVec3::NEG_Y, up: DVec3::NEG_Z };

    /// Returns the rotation from an eye that looks along -Z, with +Y up, to this one.
    fn basis(self) -> Option<DMat3> {
        let forward = self.forward.try_normalize()?;
        let right = Some(forward.cross(self.up.normalize_or_zero())).filter(|right| right.length() > 1e-9)?.normalize();
        Some(DMat3::from_cols(right, right.cross(forward), -forward))
    }

    /// Returns the converted node's space from that of the camera or light that it holds.
    pub fn node_from_eye(self, node: &Node, context: &Context) -> DAffine3 {
        let offset = if target(node).is_some() { DAffine3::IDENTITY } else { affine(&node.geometry_to_node) };
        let convert = |direction| context.axes.rotation * offset.transform_vector3(direction);
        let basis = Self { forward: convert(self.forward), up: convert(self.up) }.basis().unwrap_or_default();
        DAffine3::from_mat3_translation(basis, context.axes.transform(&offset).translation)
    }
}

/// Returns the node that a camera or light is aimed at.
pub fn target(node: &Node) -> Option<&Node> {
    (node.camera.is_some() || node.light.is_some()).then(|| Properties::of(&node.element).node("LookAtProperty"))?
}

/// Returns the node that the top of a target camera points to.
pub fn up_target(node: &Node) -> Option<&Node> {
    Properties::of(&node.element).node("UpVectorProperty")
}

/// Returns a node, its parent and so on.
pub fn ancestry(node: &Node) -> impl Iterator<Item = &Node> + Clone {
    std::iter::successors(Some(node), |node| node.parent.as_deref())
}

/// Returns parent from node, in the converted space.
pub fn parent_from_node(node: &Node, moment: Option<Moment>, context: &Context) -> DAffine3 {
    let pose = Pose { moment, context };
    context.axes.transform(&match target(node) {
        Some(target) => pose.aimed(node, target, pose.world_from_parent(node)),
        None => pose.unaimed(node),
    })
}

/// The nodes at one moment, in the file's space.
struct Pose<'a> {
    moment: Option<Moment<'a>>,
    context: &'a Context,
}

impl Pose<'_> {
    fn unaimed(&self, node: &Node) -> DAffine3 {
        let evaluate =
            |moment: Moment| ufbx::transform_to_matrix(&ufbx::evaluate_transform(moment.take, node, moment.seconds));
        affine(&self.moment.map_or(node.node_to_parent, evaluate))
    }

    fn world_from_parent(&self, node: &Node) -> DAffine3 {
        let ancestors = Vec::from_iter(ancestry(node).skip(1));
        ancestors.into_iter().rev().fold(DAffine3::IDENTITY, |above, node| {
            above * target(node).map_or_else(|| self.unaimed(node), |target| self.aimed(node, target, above))
        })
    }

    /// The aim of the nodes above a target is not applied, so that no two can wait for each other.
    fn position(&self, target: &Node) -> DVec3 {
        ancestry(target).fold(DVec3::ZERO, |point, node| self.unaimed(node).transform_point3(point))
    }

    fn aimed(&self, node: &Node, target: &Node, world_from_parent: DAffine3) -> DAffine3 {
        let unaimed = self.unaimed(node);
        let world = world_from_parent * unaimed;
        let eye = if node.camera.is_some() { Eye::CAMERA } else { Eye::LIGHT };
        let camera = node.camera.as_deref().map(|camera| Properties { element: &camera.element, moment: self.moment });
        // 3ds Max and Maya state the up vector of one frame, and put any turn from the scene's own into the roll.
        let has_own_up = |camera: &Properties| {
            camera.is_keyed("UpVector")
                || camera.states("UpVector") && !matches!(self.context.exporter, Exporter::Max | Exporter::Maya)
        };
        let towards_up_target = up_target(node).map(|up| self.position(up) - world.translation);
        let up = towards_up_target.or_else(|| camera.filter(has_own_up)?.vector("UpVector"));
        let forward = self.position(target) - world.translation;
        // Looking straight up or down, the node's own rotation says where its top is.
        let ups =
            [up.unwrap_or(self.context.up()), world.transform_vector3(eye.up), world.transform_vector3(eye.forward)];
        let basis = ups.into_iter().find_map(|up| Eye { forward, up }.basis());
        let Some((basis, own_basis)) = basis.zip(eye.basis()) else { return unaimed };
        // A positive roll tips the camera's top to its right.
        let roll = DMat3::from_rotation_z(-camera.and_then(|camera| camera.number("Roll")).unwrap_or(0.0).to_radians());
        let scale = DVec3::from([0, 1, 2].map(|axis| world.matrix3.col(axis).length()));
        let linear =
            world_from_parent.matrix3.inverse() * basis * roll * own_basis.transpose() * DMat3::from_diagonal(scale);
        if linear.is_finite() { DAffine3::from_mat3_translation(linear, unaimed.translation) } else { unaimed }
    }
}
