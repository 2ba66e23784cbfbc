use super::{binary, text::*};
use crate::support::*;
use glam::{DVec3, I16Vec3};
use vizir_formats::scene::{Kind, Mesh, Topology};

fn meshes(output: &Output) -> Vec<&Mesh> {
    output
        .nodes()
        .into_iter()
        .filter_map(|(node, ..)| if let Kind::Mesh(it) = &node.kind { Some(it) } else { None })
        .collect()
}

#[test]
fn axes_and_units_become_y_up_metres() {
    let mut fbx = Fbx::from_max(2.54);
    let mesh = fbx.mesh("0 0 0  100 0 0  0 0 100", "0 1 -3", "");
    fbx.model("Wall", ROOT, "Lcl Translation=0,100,0", &[mesh]);
    for output in fbx.import() {
        let [a, b, c] = output.triangles()[0];
        near(a, [0.0, 0.0, -2.54]);
        near(b, [2.54, 0.0, -2.54]);
        near(c, [0.0, 2.54, -2.54]);
        assert_eq!(output.said(), "");
    }
}

#[test]
fn a_left_handed_file_keeps_its_front_faces() {
    let mut fbx = Fbx::new();
    fbx.settings += "; UpAxis=1; UpAxisSign=1; FrontAxis=2; FrontAxisSign=-1; CoordAxis=0; CoordAxisSign=1";
    let mesh = fbx.mesh(
        "0 0 0  0 0 1  1 0 0",
        "0 1 -3",
        &layer("Normal", "", "ByPolygonVertex", "Normals", "0 1 0  0 1 0  0 1 0"),
    );
    fbx.model("Floor", ROOT, "", &[mesh]);
    for output in fbx.import() {
        let [a, b, c] = output.triangles()[0];
        near(a + b + c, [1.0, 0.0, -1.0]);
        near((b - a).cross(c - a), [0.0, 1.0, 0.0]);
    }
}

#[test]
fn a_geometric_transform_moves_the_mesh_and_not_the_children() {
    let mut fbx = Fbx::new();
    let mesh = fbx.triangle();
    let door = fbx.model("Door", ROOT, "Lcl Rotation=0,0,90; RotationPivot=1,0,0; GeometricTranslation=0,0,5", &[mesh]);
    fbx.model("Handle", door, "Lcl Translation=2,0,0; GeometricScaling=3,3,3", &[mesh]);
    for output in fbx.import() {
        let triangles = output.triangles();
        near(triangles[0][1], [1.0, 0.0, 5.0]);
        near(triangles[1][1], [1.0, 4.0, 0.0]);
        near(world(&output, "Handle").translation, [1.0, 1.0, 0.0]);
        assert_eq!(output.geometry("x.geo").positions.len(), 3);
    }
}

#[test]
fn a_parent_s_scale_is_inherited_in_each_of_the_three_ways() {
    let mut fbx = Fbx::new();
    let mesh = fbx.triangle();
    let parent = fbx.model("Parent", ROOT, "Lcl Scaling=2,3,1", &[]);
    for way in 0..3 {
        fbx.model(
            &format!("Child{way}"),
            parent,
            &format!("InheritType={way}; Lcl Translation=1,0,0; Lcl Rotation=0,0,90"),
            &[mesh],
        );
    }
    for output in fbx.import() {
        for (name, length) in [("Child0", 2.0), ("Child1", 3.0), ("Child2", 1.0)] {
            let mut from_model = output.nodes().into_iter().skip_while(|(node, ..)| node.name != name);
            let (_, world, _) = from_model.find(|(node, ..)| matches!(node.kind, Kind::Mesh(_))).unwrap();
            near(world.transform_point3(DVec3::X), [2.0, length, 0.0]);
        }
    }
}

#[test]
fn instances_share_a_mesh_and_have_their_own_materials() {
    let mut fbx = Fbx::new();
    let slots = layer("Material", "", "ByPolygon", "Materials", "1 0");
    let mesh = fbx.mesh("0 0 0  1 0 0  1 1 0  0 1 0  0 0 1", "0 1 2 -4  0 1 -5", &slots);
    let [red, green, blue] = ["Red", "Green", "Blue"].map(|name| fbx.material(name, ""));
    let group = fbx.model("Насос", ROOT, "", &[]);
    // More than are loaded at once.
    for index in 0..600 {
        fbx.model(
            &format!("Part{index}"),
            group,
            &format!("Lcl Translation={index},0,0"),
            &[mesh, [red, green][index % 2], blue],
        );
    }
    for output in fbx.import() {
        assert_eq!(output.geometry("x.geo").positions.len(), 7);
        assert_eq!(node(&output, "Насос").children.len(), 600);
        near(world(&output, "Part599").translation, [599.0, 0.0, 0.0]);
        let parts = Vec::from_iter(meshes(&output)[..4].iter().map(|mesh| (&mesh.material[12..15], mesh.batch_count)));
        assert_eq!(parts, [("Red", 3), ("Blu", 6), ("Gre", 3), ("Blu", 6)]);
    }
}

#[test]
fn a_file_as_assimp_writes_it_gets_its_vertices_and_meshes_shared_again() {
    let mut fbx = Fbx::new();
    for name in ["A", "B"] {
        let normals = layer("Normal", "", "ByPolygonVertex", "Normals", &"0 0 1 ".repeat(6));
        let mesh = fbx.mesh("0 0 0  1 0 0  1 1 0  0 0 0  1 1 0  0 1 0", "0 1 -3  3 4 -6", &normals);
        fbx.model(name, ROOT, "", &[mesh]);
    }
    let output = import_with(binary::write(&binary::parse(&fbx.text()), 7500, false), |_| {});
    assert_eq!((output.triangles().len(), output.geometry("x.geo").positions.len()), (4, 4));
}

#[test]
fn faces_are_smoothed_together_if_they_share_a_smoothing_group() {
    for (masks, is_smooth) in [("1 2", false), ("3 6", true), ("0 0", false)] {
        let mut fbx = Fbx::new();
        let groups = layer("PolygonGroup", "", "ByPolygon", "PolygonGroup", "7 7");
        let smoothing = layer("Smoothing", "", "ByPolygon", "Smoothing", masks);
        let mesh = fbx.mesh("0 0 0  1 0 0  0 1 0  0 0 1", "0 1 -3  0 3 -2", &(groups + &smoothing));
        fbx.model("Corner", ROOT, "", &[mesh]);
        for output in fbx.import() {
            let wanted = if is_smooth { DVec3::new(0.0, 1.0, 1.0).normalize() } else { DVec3::Z };
            near(I16Vec3::from(output.geometry("x.geo").normals[0]).as_dvec3() / 32767.0, wanted.into());
        }
    }
}

#[test]
fn vertex_colours_and_lines_are_read() {
    let mut fbx = Fbx::new();
    let colors = layer("Color", "", "ByPolygonVertex", "Colors", "1 0 0 1  0 1 0 1  0 0 1 0.2");
    let mesh = fbx.mesh("0 0 0  1 0 0  0 1 0", "0 1 -3", &colors);
    let line = fbx.object(
        "Geometry",
        "",
        "Line",
        "",
        &(array("Points", "0 0 0  1 0 0  1 1 0  5 5 5") + &array("PointsIndex", "0 1 -3  2 -4")),
    );
    let [sign, _] = [("Sign", mesh), ("Cable", line)].map(|(name, shape)| fbx.model(name, ROOT, "", &[shape]));
    fbx.model("Child", sign, "", &[]);
    for output in fbx.import() {
        assert_eq!(output.geometry("x.geo").colors[..3], [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 51]]);
        assert_eq!((meshes(&output)[1].topology, meshes(&output)[1].batch_count), (Topology::LineList, 6));
    }
}

#[test]
fn hidden_models_and_shadow_flags_are_kept() {
    let mut fbx = Fbx::from_max(100.0);
    let mesh = fbx.triangle();
    let shadowless = fbx.object(
        "Geometry",
        "",
        "Mesh",
        "Casts Shadows=0",
        &(array("Vertices", "0 0 0 1 0 0 0 1 0") + &array("PolygonVertexIndex", "0 1 -3")),
    );
    fbx.model("Invisible", ROOT, "Visibility=0", &[mesh]);
    let hidden = fbx.model("Hidden", ROOT, "Show=0", &[mesh]);
    fbx.model("Child", hidden, "", &[shadowless]);
    let layer = fbx.object("CollectionExclusive", "Helpers", "DisplayLayer", "Show=0", "");
    let on_layer = fbx.model("OnLayer", ROOT, "", &[mesh]);
    fbx.connect(on_layer, layer);
    for output in fbx.import() {
        fn shown(node: &vizir_formats::scene::Node) -> Vec<bool> {
            let own = if let Kind::Mesh(mesh) = &node.kind { Some(mesh.flags.casts_shadows) } else { None };
            own.into_iter().chain(node.children.iter().filter(|child| !child.hidden).flat_map(shown)).collect()
        }
        assert_eq!((meshes(&output).len(), shown(&output.scene.root)), (4, vec![false]));
        // A command can show each by its name.
        assert!(["Hidden.contents", "OnLayer"].iter().all(|name| node(&output, name).hidden));
    }
}

#[test]
fn what_is_left_out_is_reported() {
    let mut fbx = Fbx::new();
    let mesh = fbx.mesh("0 0 0  1 0 0  0 1 0", "0 1 -3  -1", "");
    let group = fbx.attribute("LodGroup", "");
    let levels = fbx.object("Model", "Pump", "LodGroup", "", "");
    fbx.connect(levels, ROOT);
    fbx.connect(group, levels);
    for name in ["Fine", "Coarse"] {
        fbx.model(name, levels, "", &[mesh]);
    }
    for output in fbx.import() {
        assert_eq!((output.triangles().len(), &output.warnings[..]), (1, &["geometry", "unsupported"][..]));
        mentions(&output.said(), &["x: mesh \"Fine\": points are left out", "node \"Pump\""]);
    }
}
