use super::text::*;
use crate::support::*;
use glam::DVec3;
use std::f64::consts::PI;
use vizir_formats::scene::{Kind, Light, LightKind};

fn light(output: &Output, name: &str) -> Light {
    let Kind::Light(light) = &node(output, name).kind else { panic!("{name} is no light") };
    (**light).clone()
}

#[test]
fn a_free_camera_looks_along_its_x() {
    let mut fbx = Fbx::from_max(1.0);
    let camera = fbx.attribute("Camera", "ApertureMode=1; FieldOfView=50; NearPlane=20; FarPlane=3000");
    fbx.model("Cab", ROOT, "Lcl Translation=0,0,200; Lcl Rotation=90,0,0; PostRotation=0,-90,0", &[camera]);
    for output in fbx.import() {
        let frame = &output.frames(0)[0];
        near(frame.position, [0.0, 2.0, 0.0]);
        near(frame.rotation * DVec3::NEG_Z, [0.0, 0.0, -1.0]);
        near(frame.rotation * DVec3::Y, [0.0, 1.0, 0.0]);
        assert_eq!((frame.lens.x, frame.lens.y), (Some(50.0), None));
        let Kind::Camera(camera) = &node(&output, "Cab").kind else { panic!() };
        assert_eq!((camera.near, camera.far), (0.2, Some(30.0)));
    }
}

#[test]
fn a_target_camera_follows_its_target_and_rolls() {
    let mut fbx = Fbx::from_max(100.0);
    let lens = fbx.attribute(
        "Camera",
        "ApertureMode=1; FieldOfView=45; UpVector=0,1,0; Roll=0; AutoComputeClipPanes=1; FarPlane=40",
    );
    let mast = fbx.model("Mast", ROOT, "Lcl Translation=0,0,1; Lcl Rotation=30,40,50", &[]);
    let camera = fbx.model("Watch", mast, "", &[lens]);
    let hook = fbx.model("Hook", ROOT, "Lcl Translation=5,0,1", &[]);
    let target = fbx.model("Watch.Target", hook, "", &[]);
    fbx.connect_to_property(target, camera, "LookAtProperty");
    let take = fbx.take("Take 001", 2.0);
    fbx.keys(take, hook, "Lcl Translation", LINEAR, &["5 0 0", "0 5 5", "1 1 1"]);
    fbx.keys(take, lens, "Roll", LINEAR, &["0 0 90"]);
    for output in fbx.import() {
        let frames = output.frames(0);
        assert_eq!((frames.len(), frames[0].far), (61, None));
        let half = 0.5f64.sqrt();
        for (frame, forward, up) in
            [(0, [1.0, 0.0, 0.0], DVec3::Y), (15, [half, 0.0, -half], DVec3::Y), (60, [0.0, 0.0, -1.0], DVec3::X)]
        {
            near(frames[frame].rotation * DVec3::NEG_Z, forward);
            near(frames[frame].rotation * DVec3::Y, up.into());
        }
    }
}

#[test]
fn lenses_and_clip_planes_move() {
    let mut fbx = Fbx::new();
    let by_angle = fbx.attribute("Camera", "ApertureMode=2; FieldOfView=30; NearPlane=1; FarPlane=100");
    let by_length = fbx.attribute("Camera", "ApertureMode=3; GateFit=2; FilmWidth=2; FilmHeight=1; FocalLength=25.4");
    let parallel = fbx.attribute("Camera", "CameraProjectionType=1; OrthoZoom=2; GateFit=1");
    for (name, camera) in [("A", by_angle), ("B", by_length), ("C", parallel)] {
        fbx.model(name, ROOT, "", &[camera]);
    }
    let take = fbx.take("Zoom", 1.0);
    fbx.keys(take, by_angle, "FieldOfView", LINEAR, &["30 60"]);
    fbx.keys(take, by_angle, "NearPlane", LINEAR, &["1 3"]);
    fbx.keys(take, by_length, "FocalLength", STEP, &["25.4 50.8"]);
    for output in fbx.import() {
        let middle = &output.frames(0)[15];
        assert_eq!((middle.lens.y, middle.near), (Some(45.0), Some(2.0)));
        let [before, after] = [29, 30].map(|frame| &output.frames(1)[frame]);
        close(before.lens.x.unwrap(), 90.0);
        close(after.lens.x.unwrap(), 2.0 * 0.5f64.atan().to_degrees());
        assert!(after.cut && !before.cut);
        let lens = output.frames(2)[0].lens;
        assert_eq!((lens.orthographic, lens.y), (true, Some(30.0)));
    }
}

#[test]
fn lights_have_their_cones_decay_and_targets() {
    let mut fbx = Fbx::from_max(10.0);
    fbx.settings += "; AmbientColor=0.5,0.5,0.5";
    let settings = "LightType=2; Color=1,0.5,0; Intensity=200; InnerAngle=20; OuterAngle=50; CastShadows=1; \
        DecayType=2; DecayStart=40; EnableFarAttenuation=1; FarAttenuationStart=100; FarAttenuationEnd=300";
    let [spot, sun] = [settings, "LightType=1"].map(|list| fbx.attribute("Light", list));
    let lamp = fbx.model("Lamp", ROOT, "Lcl Translation=0,0,10", &[spot]);
    let target = fbx.model("Lamp.Target", ROOT, "Lcl Translation=10,0,10", &[]);
    fbx.connect_to_property(target, lamp, "LookAtProperty");
    fbx.model("Sun", ROOT, "PostRotation=-90,0,0", &[sun]);
    for output in fbx.import() {
        let spot = light(&output, "Lamp");
        assert_eq!((spot.kind, spot.fov, spot.hotspot, spot.radius), (LightKind::Spot, 50.0, 20.0, Some(30.0)));
        close(spot.fade_start, 10.0);
        near(spot.color, [2.0, 0.42808, 0.0]);
        near(spot.attenuation, [0.0, 0.0, 1.0 / 16.0]);
        assert!(spot.shadow_maps > 0 && light(&output, "Sun").shadow_maps == 0);
        near(world(&output, "Lamp").transform_vector3(DVec3::NEG_Z), [1.0, 0.0, 0.0]);
        near(world(&output, "Sun").transform_vector3(DVec3::NEG_Z), [0.0, -1.0, 0.0]);
        near(light(&output, "Ambient").color, [0.21404; 3]);
    }
    for output in fbx.import_with(|options| options.no_lights = true) {
        assert_eq!(output.import.summary.lights, 0);
    }
}

#[test]
fn blender_s_watts_become_candelas() {
    let mut fbx = Fbx::new();
    fbx.creator = "Blender (stable FBX IO) - 4.2.0 - 5.12.3";
    let bulb = fbx.attribute("Light", "LightType=0; Intensity=6000; DecayType=2; DecayStart=25");
    fbx.model("Bulb", ROOT, "", &[bulb]);
    for output in fbx.import() {
        let bulb = light(&output, "Bulb");
        let candelas = bulb.color[0] / bulb.attenuation[2] * bulb.photometric_scale.unwrap();
        close(candelas / (60.0 * 683.0 / (4.0 * PI)), 1.0);
    }
}
