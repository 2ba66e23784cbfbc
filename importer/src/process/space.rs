//! Applies the user's up axis and scale to a whole scene.
//!
//! The result is what the reader would have made of a file that stated that axis and unit: every node's own axes are
//! Y-up and in metres too, and no transform is added above them.

use crate::{
    options::{ImportOptions, UpAxis},
    source::{
        Attribute, ChannelMap, MeshShape, MorphShape, Property, ShadingModel, SourceCamera, SourceMaterial, SourceMesh,
        SourceScene, TrackValues, UNLIMITED_RANGE,
    },
};
use glam::{DAffine3, DMat3, DQuat, DVec3, I16Vec3};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{
    animation::Sample,
    scene::{Light, LightKind, LightValue},
    track::Lens,
    transform::Transform,
};

pub fn apply_options(scene: &mut SourceScene, options: &ImportOptions) {
    let rotation = options.up.map_or(DMat3::IDENTITY, |up| correction(scene.scene_from_file, up));
    let change = SpaceChange { rotation, scale: options.scale.unwrap_or(1.0) };
    if change.rotation != DMat3::IDENTITY || change.scale != 1.0 {
        change.scene(scene);
    }
}

/// Returns the rotation that makes the file's axis `up` point up, in a scene that a reader has converted already.
fn correction(scene_from_file: DMat3, up: UpAxis) -> DMat3 {
    let wanted = up.y_up_rotation();
    // A file that states this axis may also state which way is forward.
    if scene_from_file.row(1).abs_diff_eq(wanted.row(1), 1e-6) {
        return DMat3::IDENTITY;
    }
    // A left-handed file stays mirrored.
    let handedness = DMat3::from_diagonal(DVec3::new(1.0, 1.0, scene_from_file.determinant().signum()));
    DMat3::from_cols_array(&(handedness * wanted * scene_from_file.transpose()).to_cols_array().map(f64::round))
}

#[derive(Clone, Copy)]
struct SpaceChange {
    /// It takes axes to axes, so it changes no number but in its sign.
    rotation: DMat3,
    scale: f64,
}

impl SpaceChange {
    fn scene(self, scene: &mut SourceScene) {
        // The tracks come first, since they look at the nodes and lights as they were.
        for track in scene.clips.tracks_mut() {
            match &mut track.values {
                TrackValues::Transform { nodes, samples } => {
                    let shear = Transform::from_affine(&scene.nodes[nodes[0]].transform).shear;
                    samples.iter_mut().for_each(|sample| *sample = self.sample(*sample, shear));
                }
                TrackValues::Property { property: Property::Light { lights, value }, values } => {
                    let light = &scene.lights[lights[0]].light;
                    values.iter_mut().for_each(|old| *old = self.light_value(light, *value, old.as_dvec3()).as_vec3());
                }
                TrackValues::Property { .. } => {}
            }
        }
        for node in &mut scene.nodes.0 {
            node.transform = self.transform(&node.transform);
        }
        let mut directions = RotatedDirections::default();
        scene.meshes.iter_mut().for_each(|mesh| self.mesh(mesh, &mut directions));
        scene.cameras.iter_mut().for_each(|camera| self.camera(camera));
        for light in &mut scene.lights {
            light.node_from_light = self.eye(&light.node_from_light);
            self.light(&mut light.light);
        }
        scene.materials.iter_mut().for_each(|material| self.material(material));
    }

    fn point(self, point: DVec3) -> DVec3 {
        self.rotation * point * self.scale
    }

    /// Converts a transform between two of the old spaces to one between the new ones.
    fn transform(self, old: &DAffine3) -> DAffine3 {
        let matrix = self.rotation * old.matrix3 * self.rotation.transpose();
        DAffine3::from_mat3_translation(matrix, self.point(old.translation))
    }

    /// Converts the placement of a camera or a light, whose own axes stay as they are.
    fn eye(self, old: &DAffine3) -> DAffine3 {
        DAffine3::from_mat3_translation(self.rotation * old.matrix3, self.point(old.translation))
    }

    /// `shear` is that of the node, which it keeps while it is animated.
    fn sample(self, old: Sample, shear: DVec3) -> Sample {
        let old = Transform { shear, ..old.into() };
        if !shear.abs_diff_eq(DVec3::ZERO, 1e-9) {
            return Transform::from_affine(&self.transform(&old.to_affine())).into();
        }
        let rotation = DQuat::from_vec4((self.rotation * old.rotation.xyz()).extend(old.rotation.w));
        let scale = self.rotation.abs() * old.scale;
        Transform { translation: self.point(old.translation), rotation, scale, shear }.into()
    }

    fn mesh(self, mesh: &mut SourceMesh, directions: &mut RotatedDirections) {
        self.shape(&mut mesh.shape, directions);
        for joint in mesh.skin.iter_mut().flat_map(|skin| &mut skin.joints) {
            joint.inverse_bind = self.transform(&joint.inverse_bind);
        }
        for target in mesh.morph_targets.iter_mut().flatten() {
            match &mut target.shape {
                MorphShape::Whole(shape) => self.shape(shape, directions),
                MorphShape::Offsets { offsets, .. } => {
                    for offset in offsets {
                        offset.offset = self.point(offset.offset.as_dvec3()).as_vec3();
                        offset.normal = self.rotation.as_mat3() * offset.normal;
                    }
                }
            }
        }
    }

    fn shape(self, shape: &mut MeshShape, directions: &mut RotatedDirections) {
        shape.positions.iter_mut().for_each(|position| *position = self.point(*position));
        if self.rotation == DMat3::IDENTITY {
            return;
        }
        let rotation = self.rotation.as_mat3();
        let normal = |packed: [i16; 3]| (rotation * I16Vec3::from(packed).as_vec3()).as_i16vec3();
        for primitive in &mut shape.primitives {
            directions.normals.replace(&mut primitive.normals, |packed| normal(packed).into());
            directions.tangents.replace(&mut primitive.tangents, |[x, y, z, w]| normal([x, y, z]).extend(w).into());
        }
    }

    fn camera(self, camera: &mut SourceCamera) {
        let scale_optics = |lens: &mut Lens, planes: [&mut Option<f64>; 2]| {
            let extents = [&mut lens.x, &mut lens.y].into_iter().filter(|_| lens.orthographic);
            extents.chain(planes).flatten().for_each(|length| *length *= self.scale);
        };
        camera.node_from_camera = self.eye(&camera.node_from_camera);
        scale_optics(&mut camera.optics.lens, [&mut camera.optics.near, &mut camera.optics.far]);
        let rotation = DQuat::from_mat3(&self.rotation);
        for frame in &mut camera.motion.frames {
            frame.position = self.point(frame.position);
            frame.rotation = rotation * frame.rotation;
            scale_optics(&mut frame.lens, [&mut frame.near, &mut frame.far]);
        }
    }

    fn light(self, light: &mut Light) {
        let scaled = |value: LightValue| self.light_value(light, value, value.of(light).into());
        let [color, attenuation, radius] = [LightValue::Color, LightValue::Attenuation, LightValue::Radius].map(scaled);
        light.color = color.into();
        light.attenuation = attenuation.into();
        light.fade_start *= self.scale;
        if light.radius.is_some() || is_local(light) {
            light.radius = Some(radius.x);
        }
    }

    /// Converts a value of a light such that the scaled scene is lit as the original was.
    fn light_value(self, light: &Light, value: LightValue, old: DVec3) -> DVec3 {
        // A photometric light keeps to the inverse square in metres, so its intensity grows instead.
        let is_photometric = light.photometric_scale.is_some();
        match value {
            LightValue::Color if is_photometric && is_local(light) => old * self.scale.powi(2),
            LightValue::Attenuation if !is_photometric => old / DVec3::new(1.0, self.scale, self.scale.powi(2)),
            LightValue::Radius if old.x != UNLIMITED_RANGE => old * self.scale,
            _ => old,
        }
    }

    fn material(self, material: &mut SourceMaterial) {
        let ShadingModel::MetallicRoughness(model) = &mut material.model else { return };
        model.attenuation_distance *= self.scale;
        model.thickness.value *= self.scale;
        if let Some(ChannelMap { low, high, .. }) = &mut model.thickness.map {
            *low *= self.scale;
            *high *= self.scale;
        }
    }
}

fn is_local(light: &Light) -> bool {
    matches!(light.kind, LightKind::Point | LightKind::Spot)
}

#[derive(Default)]
struct RotatedDirections {
    normals: SharedArrays<[i16; 3]>,
    tangents: SharedArrays<[i16; 4]>,
}

/// Converts each array once, however many primitives share it.
#[derive(Default)]
struct SharedArrays<T>(FxHashMap<usize, ConvertedArray<T>>);

struct ConvertedArray<T> {
    /// It is held so that no other array gets its address.
    _original: Arc<[T]>,
    converted: Arc<[T]>,
}

impl<T: Copy> SharedArrays<T> {
    fn replace(&mut self, attribute: &mut Option<Attribute<T>>, convert: impl Fn(T) -> T) {
        let Some(Attribute { values, .. }) = attribute else { return };
        if let Some(own) = Arc::get_mut(values) {
            return own.iter_mut().for_each(|value| *value = convert(*value));
        }
        let new =
            || ConvertedArray { _original: values.clone(), converted: values.iter().map(|&it| convert(it)).collect() };
        *values = self.0.entry(values.as_ptr().addr()).or_insert_with(new).converted.clone();
    }
}
