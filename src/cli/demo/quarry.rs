//! The `quarry` demo: blocks to dig and build with.

mod ground;
mod tools;
mod window;

pub use window::run;

use glam::{DMat3, DQuat, DVec3};
use std::path::{Path, PathBuf};
use vizir::{
    Command, Engine, Result, Scene,
    command::{BlockAddress, BlockCoat, BlockRemove, BlockSet, BlockSplit},
};
use vizir_formats::{
    geometry::Geometry,
    track::{CameraTrack, DEFAULT_FPS, Frame, Lens, Tracks},
};

const NODE: &str = "Quarry";

const SCENE: &str = r#"<Group version="1" name="Site">
  <Blocks name="Quarry" edge="1" store="quarry"/>
  <!-- The floor of the blocks is not drawn, so a mesh lies there. -->
  <Model name="Plain" geometry="plain.geo"><Mesh material="plain.material.xml" batchStart="0" batchCount="6"/></Model>
  <Light name="Sun" type="Directional" rx="-42" ry="-52" col_R="1.25" col_G="1.15" col_B="1" radius="90" shadowMapCount="2"/>
  <Light type="Ambient" col_R="0.36" col_G="0.4" col_B="0.48"/>
  <Sky material="builtin:materials/sky.material.xml"/>
  <Fog density="0.003" start="30" col_R="0.62" col_G="0.72" col_B="0.85"/>
</Group>
"#;

const PLAIN_MATERIAL: &str = r#"<Material version="1">
  <Shader source="builtin:shaders/model.shader"/>
  <ShaderFlag name="_F12_NoAlbedoMap"/>
  <Uniform name="matDiffuseCol" a="0.2" b="0.26" c="0.1" d="1"/>
</Material>
"#;

const FRAMES: usize = 240;

/// Writes the demo into `folder`, and returns its scene file. An existing quarry is kept, with its edits.
pub fn build(folder: &Path) -> Result<PathBuf> {
    let scene = folder.join("quarry.scene.xml");
    if scene.exists() {
        return Ok(scene);
    }
    let plain = Geometry {
        positions: [[-1.0, 1.0], [1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]].map(|[x, z]| [3e3 * x, 0.0, 3e3 * z]).into(),
        normals: vec![[0, i16::MAX, 0]; 4],
        indices: vec![0, 1, 2, 2, 3, 0],
        ..Geometry::default()
    };
    let files = [
        ("plain.geo", plain.write()),
        ("plain.material.xml", PLAIN_MATERIAL.into()),
        ("quarry.camera.xml", track().write()),
        ("quarry.scene.xml", SCENE.into()),
    ];
    if let Some(existing) =
        files.iter().map(|(name, _)| folder.join(name)).chain([folder.join("quarry")]).find(|it| it.exists())
    {
        return Err(vizir_formats::SourceLocation::path(&existing).error("this would be replaced; give another folder"));
    }
    let regions = ground::files().map(|(name, bytes)| (format!("quarry/{name}"), bytes));
    super::write(folder, regions.chain(files.map(|(name, bytes)| (name.into(), bytes))))?;
    let mut engine = Engine::new(Scene::open(&scene)?, None);
    for command in exhibits() {
        engine.run(&command)?;
    }
    engine.advance(std::time::Duration::from_secs(1));
    engine.close().map(|()| scene)
}

/// Returns the commands that build the samples of glue, coatings and fragments on the quarry's floor.
fn exhibits() -> Vec<Command> {
    let in_row = |a| BlockAddress::new([a, -6, 1], 0);
    vec![
        // A jib that only its glue holds.
        BlockSet::new(NODE, [5, -2, 1], "stone").to([5, -2, 4]).into(),
        BlockCoat::new(NODE, [5, -2, 1], "rust").to([5, -2, 4]).into(),
        BlockSet::new(NODE, [1, -2, 5], "clay").to([5, -2, 5]).glue(3).into(),
        BlockSet::new(NODE, in_row(3), ["glass", "sand", "clay"]).into(),
        BlockSet::new(NODE, in_row(4), "sand").to([6, -6, 1]).into(),
        BlockCoat::new(NODE, in_row(4), "paint").color([0.05, 0.15, 0.6]).into(),
        BlockCoat::new(NODE, in_row(5), "soot").into(),
        BlockSplit::new(NODE, in_row(6)).into(),
        BlockRemove::new(NODE, in_row(6)).fragment(0).into(),
    ]
}

/// Returns a camera track that starts in the quarry, and pulls up and back until the whole hill is in view.
fn track() -> Tracks {
    let frame = |index: usize| {
        let progress = (1.0 - (std::f64::consts::PI * index as f64 / (FRAMES - 1) as f64).cos()) / 2.0;
        let (sine, cosine) = (0.1 - 0.7 * progress).sin_cos();
        let position = DVec3::new(sine, 0.0, cosine) * (15.0 + 35.0 * progress) + DVec3::Y * (6.5 + 20.0 * progress);
        let back = (position - DVec3::Y * 2.5).normalize();
        let right = DVec3::Y.cross(back).normalize();
        let rotation = DQuat::from_mat3(&DMat3::from_cols(right, back.cross(right), back));
        Frame::new(position, rotation, Lens::default())
    };
    let tour =
        CameraTrack { name: "Tour".into(), first_frame: 0, frame_count: FRAMES, start: 0.0, near: None, far: None };
    Tracks { fps: DEFAULT_FPS, cameras: vec![tour], frames: (0..FRAMES).map(frame).collect() }
}
