//! Collada's lights, as each exporter writes them.

use crate::support::*;
use glam::DVec3;
use std::f64::consts::PI;
use vizir_formats::scene::{Kind, Light, LightKind};

const MAX_1_3: &str = "OpenCOLLADA for 3ds Max;  Version: 1.3.0;  Revision: 788M";
const MAX_1_6: &str = "OpenCOLLADA for 3ds Max;  Version: 1.6;  Revision: 68";
const COLLADA_MAX: &str = "3dsMax 11 - Feeling ColladaMax v3.05B.";
const BLENDER: &str = "Blender 3.6.2 commit date:2023-08-16";

/// Elements that each hold a value, from words such as `multiplier=2`.
fn values(pairs: &str) -> String {
    let pairs = pairs.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.map(|(name, value)| format!(r#"<{name} sid="{name}">{value}</{name}>"#)).collect()
}

fn common(kind: &str, color: &str, pairs: &str) -> String {
    format!("<technique_common><{kind}><color>{color}</color>{}</{kind}></technique_common>", values(pairs))
}

fn scene(asset: &str, body: &str) -> Output {
    let library = format!(r#"<library_lights><light id="lamp">{body}</light></library_lights>"#);
    import(&dae(asset, &library, r##"<node><instance_light url="#lamp"/></node>"##))
}

pub fn lights_of(output: &Output) -> Vec<Light> {
    let nodes = output.nodes().into_iter();
    nodes.filter_map(|(node, ..)| if let Kind::Light(it) = &node.kind { Some(*it.clone()) } else { None }).collect()
}

/// The light of a file in centimetres, which must import with no warning.
fn light(exporter: &str, common: &str, profile: &str, extras: &str) -> Light {
    let body = common.to_owned() + &extra(profile, &values(extras));
    let output = scene(&(tool(exporter) + r#"<unit meter="0.01"/>"#), &body);
    assert_eq!(output.said(), "");
    lights_of(&output).remove(0)
}

/// What a white surface that faces a light shows of its red, some metres along its axis.
fn brightness(light: &Light, distance: f64) -> f64 {
    light.color[0] / DVec3::from(light.attenuation).dot(DVec3::new(1.0, distance, distance * distance)).max(1.0)
}

#[test]
fn a_light_is_turned_and_its_attenuation_is_in_metres() {
    let spot = common("spot", "1 0.5 0", "linear_attenuation=2 falloff_angle=40");
    let output = scene(&format!(r#"<unit meter="0.01"/>{Z_UP}"#), &spot);
    let light = lights_of(&output).remove(0);
    assert_eq!((light.kind, light.fov, light.attenuation), (LightKind::Spot, 40.0, [1.0, 200.0, 0.0]));
    near(light.color, [1.0, 0.214041, 0.0]);
    near(output.nodes()[1].1.transform_vector3(DVec3::NEG_Z), [0.0, -1.0, 0.0]);
}

#[test]
fn an_intensity_counts_in_any_profile_with_or_without_an_extra() {
    for kind in ["point", "spot", "directional", "ambient"] {
        for profile in ["MAYA", "MAX3D", "FCOLLADA", "OpenCOLLADAMaya"] {
            let bare = format!(r#"<technique profile="{profile}"><intensity>0,2</intensity></technique>"#);
            for more in [format!("<extra>{bare}</extra>"), bare] {
                let output = scene(&tool("FBX COLLADA exporter"), &(common(kind, "1 1 0", "") + &more));
                near(lights_of(&output)[0].color, [0.2, 0.2, 0.0]);
            }
        }
    }
}

#[test]
fn a_3ds_max_multiplier_counts_once() {
    // A grey of 0.6 is 0.318547 in linear light.
    for multiplier in [0.0, 0.4, 1.0, 1.5, 1.7, 30.0, -1.0] {
        for (exporter, stated) in [(MAX_1_6, 0.6 * multiplier), (MAX_1_3, 0.6)] {
            let point = common("point", &format!("{stated} {stated} {stated}"), "");
            let light = light(exporter, &point, "OpenCOLLADA3dsMax", &format!("multiplier={multiplier}"));
            near(light.color, [0.318547 * multiplier; 3]);
        }
    }
}

#[test]
fn with_no_version_the_colour_tells_whether_it_holds_the_multiplier() {
    for (color, multiplier) in [("1 1 1", 0.4), ("0.4 0.4 0.4", 0.4), ("1 1 1", 3.0), ("3 3 3", 3.0)] {
        let extras = format!("multiplier={multiplier} shadow_attributes=");
        let light = light("", &common("point", color, ""), "OpenCOLLADA3dsMax", &extras);
        near(light.color, [multiplier; 3]);
        assert!(light.shadow_maps > 0);
    }
}

#[test]
fn decay_and_far_attenuation_are_read_under_each_exporter_s_names() {
    let switches = "decay_type=2 use_far_attenuation=1";
    for (exporter, kind, extras) in [
        (MAX_1_6, "point", "decay_radius=50 attenuation_far_start=1800 attenuation_far_end=2000"),
        (COLLADA_MAX, "point", "decay_start=50 far_attenuation_start=1800 far_attenuation_end=2000"),
        (MAX_1_3, "point", "falloff=40 aspect_ratio=1800 attenuation_near_start=2000 attenuation_near_end=50"),
        (MAX_1_3, "spot", "falloff=45 attenuation_far_start=1800 attenuation_far_end=2000 decay_falloff=50"),
    ] {
        let light = light(exporter, &common(kind, "1 1 1", ""), "MAX3D", &format!("{switches} {extras}"));
        assert_eq!((light.fade_start, light.radius), (18.0, Some(20.0)), "{exporter} {kind}");
        near([0.3, 0.5, 2.0].map(|distance| brightness(&light, distance)), [1.0, 1.0, 1.0 / 16.0]);
    }
    let unused = "decay_type=0 decay_radius=50 use_far_attenuation=0 attenuation_far_start=80 attenuation_far_end=200";
    let light = light(MAX_1_6, &common("point", "1 1 1", ""), "OpenCOLLADA3dsMax", unused);
    assert!(light.fade_start == 0.0 && light.range() > 1e5 && brightness(&light, 100.0) == 1.0);
}

#[test]
fn a_cone_has_the_edge_that_its_exporter_means() {
    for (exporter, angles, extras, wanted) in [
        ("", "falloff_angle=40 falloff_exponent=3", "", [36.0, 40.0, 3.0]),
        (MAX_1_6, "falloff_angle=180", "decay_radius=40 decay_falloff=45 hotspot_beam=20", [20.0, 45.0, 0.0]),
        (MAX_1_3, "falloff_angle=180", "falloff=45 hotspot_beam=20 decay_falloff=99", [20.0, 45.0, 0.0]),
        (COLLADA_MAX, "falloff_angle=20 falloff_exponent=1", "outer_cone=45", [20.0, 45.0, 0.0]),
        ("OpenCOLLADA2011", "falloff_angle=40 falloff_exponent=1", "penumbra_angle=5 dropoff=8", [40.0, 50.0, 8.0]),
        ("OpenCOLLADA2011", "falloff_angle=40 falloff_exponent=1", "penumbra_angle=-5 dropoff=0", [30.0, 40.0, 0.0]),
        // Half way from cos 60° to 1 is cos 41.40962°.
        (BLENDER, "falloff_angle=120 falloff_exponent=0.5", "", [82.81924, 120.0, 0.0]),
    ] {
        let light = light(exporter, &common("spot", "1 1 1", angles), "FCOLLADA", extras);
        near([light.hotspot, light.fov, light.exponent], wanted);
    }
}

#[test]
fn a_spot_light_with_overshoot_shines_all_round() {
    for exporter in [MAX_1_6, COLLADA_MAX] {
        let kind = |kind, on| light(exporter, &common(kind, "1 1 1", "falloff_angle=20"), "MAX3D", on).kind;
        assert_eq!(kind("spot", "overshoot=1"), LightKind::Point);
        assert_eq!(kind("spot", "overshoot=0"), LightKind::Spot);
        assert_eq!(kind("directional", "overshoot=1"), LightKind::Directional);
    }
}

#[test]
fn a_skylight_is_ambient_and_its_colour_never_holds_the_multiplier() {
    let sky = |on| {
        let extras =
            format!("<skylight>{}</skylight>", values(&format!("multiplier=0.5 cast_shadows=1 intensity_on={on}")));
        scene(&tool(MAX_1_6), &(common("point", "0.5 0.5 1", "") + &extra("OpenCOLLADA3dsMax", &extras)))
    };
    let light = lights_of(&sky(1)).remove(0);
    assert_eq!((light.kind, light.shadow_maps), (LightKind::Ambient, 0));
    near(light.color, [0.10702, 0.10702, 0.5]);
    assert_eq!((lights_of(&sky(0)), sky(0).warnings), (vec![], vec![]));
}

#[test]
fn a_light_that_opencollada_did_not_write_is_no_broken_link() {
    let missing = |exporter, name| {
        import(&dae(&tool(exporter), "", &format!(r##"<node><instance_light url="#{name}-light"/></node>"##)))
    };
    assert_eq!(missing(MAX_1_6, "Omni001").said(), "");
    mentions(&missing(MAX_1_6, "Flood").said(), &["[unsupported]", "\"Flood\"", "photometric or switched off"]);
    assert_eq!(missing("", "Omni001").warnings, ["broken-link"]);
}

#[test]
fn what_vizir_lacks_of_a_3ds_max_light_is_reported() {
    for (extras, words, light_count) in [
        ("use_near_attenuation=1", "near attenuation", 1),
        ("light_map=#gobo", "projector map", 1),
        ("affect_specular=0", "highlights", 1),
        ("affect_list_nodes=#node-Box", "exclude", 1),
        ("affect_diffuse=0 affect_specular=1", "only highlights", 0),
    ] {
        let output =
            scene(&tool(MAX_1_6), &(common("point", "1 1 1", "") + &extra("OpenCOLLADA3dsMax", &values(extras))));
        mentions(&output.said(), &["[unsupported]", words]);
        assert_eq!(lights_of(&output).len(), light_count);
    }
}

#[test]
fn blender_s_watts_give_the_brightness_that_blender_shows() {
    let lamp = |exporter, kind, watts: f64, extras: &str| {
        let pairs = "quadratic_attenuation=0.00111 falloff_angle=90";
        let stated = common(kind, &format!("{watts} {} 0", watts / 2.0), pairs);
        light(exporter, &stated, "blender", &format!("energy={watts} {extras}"))
    };
    for (exporter, watts, extras) in
        [(BLENDER, 1000.0, ""), (BLENDER, 5.0, ""), ("", 1000.0, ""), ("", 5.0, "area_size=1")]
    {
        for kind in ["point", "spot"] {
            let light = lamp(exporter, kind, watts, extras);
            for distance in [0.5, 6.0] {
                close(brightness(&light, distance), watts / (4.0 * PI * distance * distance) / PI);
            }
            close(light.color[1] / light.color[0], 0.5);
        }
    }
    close(lamp(BLENDER, "directional", 3.0, "").color[0], 3.0 / PI);
    let area = lamp(BLENDER, "point", 100.0, "type=4");
    assert_eq!((area.kind, area.exponent), (LightKind::Spot, 1.0));
    close(brightness(&area, 5.0), 100.0 / (PI * 25.0) / PI);
    // Before 2.80 the energy was a plain factor.
    close(lamp("Blender 2.79.0", "point", 10.0, "").color[0], 10.0);
    close(lamp("", "point", 10.0, "ray_samp=1 area_size=1").color[0], 10.0);
}
