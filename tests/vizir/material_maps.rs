//! Where a material's maps lie, and what its alpha test, ambient maps and tangents do.

use crate::support::*;
use glam::DVec3;
use serde_json::json;
use vizir_formats::geometry::{Geometry, Morph};

/// The middles of the picture's quarters, row by row from the top left.
const QUARTERS: [[u32; 2]; 4] = [[16, 16], [48, 16], [16, 48], [48, 48]];
const COLORS: [Color; 4] = [RED, GREEN, BLUE, WHITE];

/// Returns a fixture with `quarters.png` of [`COLORS`], whose square's second UV set is its first upside down.
fn fixture(pipeline: &str) -> Fixture {
    let fixture = Fixture::with_pipeline(pipeline);
    fixture.png("quarters.png", [2, 2], |x, y| {
        let [red, green, blue] = COLORS[(2 * y + x) as usize].map(|channel| 255 * channel as u8);
        [red, green, blue, 255]
    });
    let mut geometry = square_geometry();
    geometry.uvs[1] = geometry.uvs[0].iter().map(|&[u, v]| [u, 1.0 - v]).collect();
    fixture.write("square.geo", geometry.write());
    fixture
}

#[track_caller]
fn assert_quarters(picture: &vizir::Picture, wanted: [Color; 4]) {
    QUARTERS.into_iter().zip(wanted).for_each(|(at, color)| assert_pixel(picture, at, color));
}

#[test]
fn each_map_lies_by_its_own_mapping_or_else_by_the_materials() {
    let quarter_turn = r#"uFromU="0" uFromV="1" vFromU="-1" vFromV="0" offsetV="1""#;
    let shifted = uniform("matUvTransform", &[1.0, 1.0, 0.5, 0.0]);
    let ambient = r#"<Light type="ambient"/><Light type="directional" ry="180"/>"#;
    for pipeline in SHADING_PIPELINES {
        let fixture = fixture(pipeline);
        let picture = |color, body: String| {
            fixture.model_material("own", "", color, 1.0, &(body + &shifted));
            fixture.picture(&(wall("own", 2.0) + ambient))
        };
        let map = |name, attributes| nearest_sampler(name, "quarters.png", attributes);
        let glow = flag("_F08_EmissiveMap") + &uniform("matEmissiveCol", &WHITE);
        for (attributes, wanted) in [
            ("", [GREEN, RED, WHITE, BLUE]),
            (r#"uvSet="0""#, COLORS),
            (r#"uvSet="1""#, [BLUE, WHITE, RED, GREEN]),
            (quarter_turn, [GREEN, WHITE, RED, BLUE]),
        ] {
            assert_quarters(&picture(WHITE, map("albedoMap", attributes)), wanted);
            assert_quarters(&picture(BLACK, map("emissiveMap", attributes) + &glow), wanted);
            assert_quarters(&picture(WHITE, map("lightMap", attributes)), wanted);
            assert_quarters(&picture(WHITE, map("detailMap", attributes) + UNLIT), wanted);
        }
        let both = picture(WHITE, map("albedoMap", quarter_turn) + &map("lightMap", r#"uvSet="0""#));
        assert_quarters(&both, [BLACK, GREEN, BLACK, BLUE]);
        let follower = picture(WHITE, map("albedoMap", quarter_turn) + &map("lightMap", ""));
        assert_quarters(&follower, [GREEN, WHITE, RED, BLUE]);
    }
}

#[test]
fn a_third_uv_set_is_refused() {
    let fixture = fixture("forward");
    fixture.model_material("own", "", WHITE, 1.0, &nearest_sampler("albedoMap", "quarters.png", r#"uvSet="2""#));
    assert_mentions(&fixture.open_error(&wall("own", 2.0)), &["own.material.xml:3", "uvSet is 2"]);
}

#[test]
fn occlusion_and_light_maps_dim_the_ambient_light_and_spare_the_suns() {
    let lights = r#"<Light type="ambient" colMult="0.5"/><Light type="directional" colMult="0.25"/>"#;
    for pipeline in SHADING_PIPELINES {
        let fixture = fixture(pipeline);
        fixture.png("light.png", [1, 1], |_, _| [255, 188, 100, 255]);
        let body = nearest_sampler("occlusionMap", "quarters.png", "")
            + &uniform("matOcclusion", &[1.0, 0.25, 0.0])
            + &nearest_sampler("lightMap", "light.png", "");
        fixture.model_material("own", "", [0.8; 3], 1.0, &body);
        let lit =
            |[red, ..]: Color| linear([255, 188, 100]).map(|light| 0.8 * (0.25 + 0.5 * light * (0.25 + 0.75 * red)));
        assert_quarters(&fixture.picture(&(wall("own", 2.0) + lights)), COLORS.map(lit));
    }
}

#[test]
fn an_occlusion_map_dims_baked_light() {
    let mut fixture = fixture("forward");
    let body = nearest_sampler("occlusionMap", "quarters.png", "") + &uniform("matOcclusion", &[1.0, 0.25, 0.0]);
    fixture.model_material("own", "", [0.8; 3], 1.0, &body);
    let nodes = [&wall("own", 2.0), r#"<Light type="directional"/>"#, DARK].concat();
    let mut options = vizir::BakeOptions::default();
    options.texel = Some(1.0);
    options.rays = 16;
    vizir::bake(fixture.scene_file(&nodes), &[], &options, |_| true).unwrap().unwrap();
    for pipeline in SHADING_PIPELINES {
        fixture.settings.pipeline = Some(pipeline.into());
        assert_quarters(&fixture.picture(&nodes), COLORS.map(|[red, ..]| [0.8 * (0.25 + 0.75 * red); 3]));
    }
}

#[test]
fn a_specular_level_map_multiplies_the_specular_colour_map() {
    for pipeline in SHADING_PIPELINES {
        let fixture = fixture(pipeline);
        let body = [
            flag("_F11_SpecularMap"),
            uniform("matSpecParams", &[1.0, 1.0, 1.0, 0.0]),
            nearest_sampler("specularMap", "quarters.png", ""),
            uniform("matSpecularLevel", &[0.8, 0.2, 1.0]),
            nearest_sampler("specularLevelMap", "quarters.png", ""),
        ];
        fixture.model_material("own", "", BLACK, 1.0, &body.concat());
        let picture = fixture.picture(&(wall("own", 2.0) + r#"<Light type="directional"/>"#));
        assert_quarters(&picture, COLORS.map(|color| product(color, [0.2 + 0.6 * color[1]; 3])));
    }
}

#[test]
fn the_alpha_cutoff_decides_for_pictures_shadows_and_picks() {
    let sun = r#"<Light type="directional" ry="45" shadowMapCount="1"/>"#;
    for pipeline in SHADING_PIPELINES {
        for (cutoff, is_kept) in [(0.2, [true, true]), (0.3, [false, true]), (0.8, [false, false])] {
            let fixture = Fixture::with_pipeline(pipeline);
            fixture.png("mask.png", [1, 2], |_, y| [255, 255, 255, [64, 192][y as usize]]);
            let body = flag("_F05_AlphaTest") + &uniform("matAlphaCutoff", &[cutoff]) + UNLIT;
            fixture.model_material("mask", "", RED, 1.0, &(body + &nearest_sampler("albedoMap", "mask.png", "")));
            fixture.model_material("matt", "", WHITE, 1.0, "");
            let nodes = [&square("mask", r#"name="Mask" tz="-4""#), &wall("matt", 8.0), sun, DARK].concat();
            let mut engine = fixture.engine(&nodes);
            let picture = engine.picture().unwrap();
            let lit = [0.5f64.sqrt(); 3];
            for (y, is_kept) in [30, 34].into_iter().zip(is_kept) {
                assert_pixel(&picture, [32, y], if is_kept { RED } else { lit });
                assert_pixel(&picture, [16, y], if is_kept { BLACK } else { lit });
                let hit = reply_to(&mut engine, json!({"cmd": "pick", "x": 32, "y": y}));
                assert_eq!(hit["hit"]["node"] == "Mask", is_kept, "{pipeline} {cutoff}");
            }
        }
    }
}

#[test]
fn a_normal_map_lies_along_the_meshs_tangents_through_mirrors_turns_and_skins() {
    // The map leans towards its u and its v. The tangent points up, though the mesh's u runs to the right.
    let [along_u, along_v] = [0.6, 0.2];
    let up = [0, i16::MAX, 0];
    let left = [-i16::MAX, 0, 0];
    let with_tangents = Geometry { tangents: vec![up; 4], bitangents: vec![left; 4], ..square_geometry() };
    let skinned = Geometry {
        joints: vec![glam::Mat4::IDENTITY.to_cols_array(); 2],
        joint_indices: vec![[1, 0, 0, 0]; 4],
        weights: vec![[u16::MAX, 0, 0, 0]; 4],
        ..with_tangents.clone()
    };
    let tangents = flag("_F29_Tangents");
    let (x, y) = (DVec3::X, DVec3::Y);
    let cases = [
        (&with_tangents, tangents.clone(), "", "", [y, -x]),
        (&with_tangents, String::new(), "", "", [x, y]),
        (&square_geometry(), tangents.clone(), "", "", [x, y]),
        (&with_tangents, tangents.clone(), "", r#"sx="-1""#, [y, x]),
        (&with_tangents, tangents.clone(), r#"uFromU="0" uFromV="1" vFromU="-1" vFromV="0""#, "", [-x, -y]),
        (&with_tangents, tangents.clone(), r#"vFromV="-2""#, "", [y, x]),
        (&skinned, tangents + &flag("_F01_Skinning"), "", "", [-x, -y]),
    ];
    let lights = r#"<Light type="directional" ry="45" col_G="0" col_B="0"/>
        <Light type="directional" rx="-45" col_R="0" col_B="0"/>"#;
    for pipeline in SHADING_PIPELINES {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.png("normals.png", [1, 1], |_, _| [204, 153, 255, 255]);
        for (geometry, flags, mapping, transform, [u, v]) in &cases {
            fixture.write("square.geo", geometry.write());
            let body = flag("_F02_NormalMapping") + flags + &nearest_sampler("normalMap", "normals.png", mapping);
            fixture.model_material("own", "", WHITE, 1.0, &body);
            let joint = if geometry.joints.is_empty() { "" } else { r#"<Joint jointIndex="1" rz="90"/>"# };
            let model =
                format!(r#"<Model geometry="square.geo" tz="-2" {transform}>{}{joint}</Model>"#, mesh("own", ""));
            let normal = (DVec3::Z + along_u * u + along_v * v).normalize();
            let [red, green] = [x, y].map(|side| normal.dot((side + DVec3::Z).normalize()));
            assert_pixel(&fixture.picture(&[&model, lights, DARK].concat()), MIDDLE, [red, green, 0.0]);
        }
    }
}

#[test]
fn a_morph_target_turns_the_tangents() {
    let mut quarter_turn = Morph { name: "turned".into(), vertices: vec![0, 1, 2, 3], ..Morph::default() };
    quarter_turn.differences[2] = vec![[-1.0, 1.0, 0.0]; 4];
    quarter_turn.differences[3] = vec![[-1.0, -1.0, 0.0]; 4];
    let geometry = Geometry {
        tangents: vec![[i16::MAX, 0, 0]; 4],
        bitangents: vec![[0, i16::MAX, 0]; 4],
        morphs: vec![quarter_turn],
        ..square_geometry()
    };
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.write("square.geo", geometry.write());
        fixture.png("normals.png", [1, 1], |_, _| [204, 153, 255, 255]);
        let flags = flag("_F02_NormalMapping") + &flag("_F29_Tangents");
        fixture.model_material("own", "", WHITE, 1.0, &(flags + &nearest_sampler("normalMap", "normals.png", "")));
        let sun = r#"<Light type="directional" ry="45"/>"#;
        let mut engine = fixture.engine(&[&square("own", r#"name="A" tz="-2""#), sun, DARK].concat());
        for (weight, normal) in [(1, [-0.2, 0.6, 1.0]), (0, [0.6, 0.2, 1.0])] {
            reply_to(&mut engine, json!({"cmd": "morph", "node": "A", "target": "turned", "weight": weight}));
            let light = DVec3::from(normal).normalize().dot(DVec3::new(1.0, 0.0, 1.0).normalize());
            assert_pixel(&engine.picture().unwrap(), MIDDLE, [light; 3]);
        }
    }
}
