use crate::support::*;
use glam::{DQuat, DVec3};
use vizir_formats::{
    compute::{Attribute, ComputeBuffer},
    manifest::Manifest,
    material::{AlphaSource, Material, class_matches},
    particle::{Channel, ParticleEffect, Quantity},
    pipeline::*,
    shader::{Address, flag_mask},
    track::{CameraTrack, Frame, Lens, Tracks},
};

#[test]
fn tracks_are_read_and_written_back() {
    let track = |name: &str, first_frame, frame_count| CameraTrack {
        name: name.into(),
        first_frame,
        frame_count,
        start: 0.0,
        near: None,
        far: None,
    };
    let frame = |position: [f64; 3], orthographic, x, y| {
        Frame::new(DVec3::from(position), DQuat::IDENTITY, Lens { orthographic, x, y })
    };
    let wanted = Tracks {
        fps: 25.0,
        cameras: vec![
            CameraTrack { start: 0.5, near: Some(0.25), far: Some(400.0), ..track("Кабина", 0, 2) },
            track("Plan", 2, 1),
        ],
        frames: vec![
            frame([1.5, 3.0, -2.0], false, Some(60.0), None),
            Frame {
                rotation: DQuat::from_xyzw(0.0, 1.0, 0.0, 0.0),
                cut: true,
                ..frame([2.5, 3.0, -2.0], false, Some(50.0), Some(30.0))
            },
            frame([0.0, 40.0, 0.0], true, None, Some(12.5)),
        ],
    };
    assert_eq!(clean(Tracks::read, sample("hall.camera.xml")), wanted);
    assert_eq!(clean(Tracks::read, wanted.write()), wanted);
}

#[test]
fn a_material_is_read_and_written_back() {
    let stored = clean(Material::read, sample("glass.material.xml"));
    for material in [clean(Material::read, stored.write()), stored] {
        assert_eq!((material.name.as_deref(), material.link.as_deref()), (Some("Стекло"), Some("site.material.xml")));
        assert_eq!(
            (&*material.class, material.double_sided, flag_mask(&material.flags)),
            ("Translucent.Cutout", true, 0b100_0001)
        );
        assert_eq!(material.shader, Some(("builtin:shaders/model.shader".into(), file().at(3))));
        let samplers: Vec<_> = material
            .samplers
            .iter()
            .map(|it| (&*it.name, &*it.map, it.mipmaps, it.srgb, it.address, it.alpha))
            .collect();
        assert_eq!(samplers[0], ("albedoMap", "glass.png", true, false, [None; 2], AlphaSource::Stored));
        assert_eq!(
            samplers[1],
            ("opacityMap", "dirt.png", false, true, [None, Some(Address::Mirror)], AlphaSource::Luminance)
        );
        assert_eq!((&*material.uniforms[0].name, material.uniforms[0].value), ("matDiffuseCol", [1.0, 0.5, 0.0, 0.25]));
        assert_eq!(material.buffers, [("dust".into(), "dust.compute.xml".into())]);
    }
}

#[test]
fn a_class_filter_takes_whole_levels() {
    assert!(["", "Glass", "Glass.Cab", "~Gla", "~Steel"].iter().all(|filter| class_matches("Glass.Cab", filter)));
    assert!(!["Gla", "Cab", "Glass.Cab.Roof", "~Glass"].iter().any(|filter| class_matches("Glass.Cab", filter)));
}

#[test]
fn a_pipeline_has_every_command() {
    let pipeline = clean(Pipeline::read, sample("glow.pipeline.xml"));
    let target = &pipeline.targets[0];
    assert_eq!(
        (pipeline.conventions, &*target.id, target.depth, target.colors),
        (Conventions::Vizir, "SCENE", true, 2)
    );
    assert_eq!(
        (target.format, target.size, target.scale, target.max_samples),
        (TargetFormat::Rgba16F, [640, 0], 0.5, 4)
    );
    let stages: Vec<_> = pipeline.stages.iter().map(|stage| (stage.enabled, stage.link.as_deref())).collect();
    assert_eq!(stages, [(true, Some("site.material.xml")), (false, None)]);
    let draw = |kind, context: &str, class: &str, order| {
        PipelineCommand::Draw(Draw {
            kind,
            context: context.into(),
            class: class.into(),
            order,
            occlusion_culling: false,
            backdrop: false,
            reads_depth: false,
            among: None,
        })
    };
    let wanted = [
        draw(DrawKind::Compute("dust.material.xml".into(), [8, 1, 1]), "MOVE", "", Order::StateChanges),
        draw(DrawKind::Shadows(2048), "SHADOW", "", Order::StateChanges),
        PipelineCommand::SwitchTarget(Some(0)),
        PipelineCommand::ClearTarget(Clear {
            depth: true,
            colors: [false, true, false, false],
            color: [0.0, 0.0, 0.5, 0.0],
        }),
        draw(DrawKind::Geometry, "GLASS", "Translucent", Order::BackToFront),
        draw(DrawKind::ForwardLights(false), "", "~Translucent", Order::StateChanges),
        draw(DrawKind::DeferredLights(true), "", "", Order::StateChanges),
        PipelineCommand::SwitchTarget(None),
        PipelineCommand::BindBuffer { sampler: "depth".into(), target: 0, buffer: DEPTH_BUFFER },
        PipelineCommand::SetUniform {
            material: "glow.material.xml".into(),
            uniform: "gain".into(),
            value: [1.5, 0.0, 0.0, 0.0],
        },
        draw(DrawKind::Quad("glow.material.xml".into()), "GLOW", "", Order::StateChanges),
        PipelineCommand::UnbindBuffers,
        draw(DrawKind::Overlays, "OVERLAY", "", Order::None),
    ];
    assert_eq!(
        pipeline.stages.into_iter().flat_map(|stage| stage.commands).map(|(_, it)| it).collect::<Vec<_>>(),
        wanted
    );
}

#[test]
fn a_particle_effect_has_its_channels_and_the_others_are_zero() {
    let mut wanted = ParticleEffect { life: [1.5, 4.0], ..ParticleEffect::default() };
    wanted.channels[Quantity::Size as usize] = Channel { start: [0.25, 0.5], end_rate: 3.0 };
    wanted.channels[Quantity::ColA as usize] = Channel { start: [0.75; 2], end_rate: 1.0 };
    assert_eq!(clean(ParticleEffect::read, sample("steam.particle.xml")), wanted);
}

#[test]
fn a_compute_buffer_has_its_layout_and_data() {
    let attribute = |name: &str, location, offset, floats| Attribute { name: name.into(), location, offset, floats };
    let attributes = vec![attribute("position", 0, 0, 3), attribute("age", 1, 12, 1)];
    let wanted = ComputeBuffer { size: 32, attributes, data: vec![1.5, 2.0, -3.0, 0.25, 4.0] };
    assert_eq!(clean(ComputeBuffer::read, sample("dust.compute.xml")), wanted);
}

#[test]
fn a_manifest_is_read_and_written_back() {
    let files = [("hall.geo".into(), 255), ("materials/hall/Стекло.material.xml".into(), 0xfedc_ba98_7654_3210)];
    let wanted = Manifest { files: files.into() };
    assert_eq!(clean(Manifest::read, sample("hall.import.xml")), wanted);
    assert!(wanted.write() == sample("hall.import.xml"));
}
