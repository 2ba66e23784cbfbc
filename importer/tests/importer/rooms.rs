use crate::support::*;
use glam::{DQuat, DVec3};
use vizir_formats::scene::Kind;

const FACES: &str = "0 2 3 1  4 5 7 6  0 1 5 4  2 6 7 3  0 4 6 2  1 3 7 5";

/// A box of 2 by 3 by 4 with a corner at the origin, turned within its own mesh, or some of its faces.
fn library(faces: usize) -> String {
    let corner =
        |bits: u8| turn() * (DVec3::from([1, 2, 4].map(|bit| f64::from(bits & bit != 0))) * DVec3::new(2.0, 3.0, 4.0));
    let positions: String = (0..8).flat_map(|bits| corner(bits).to_array()).map(|it| format!("{it} ")).collect();
    let counts = "4 ".repeat(faces);
    let indices = &FACES[..9 * faces - 2];
    geometry("mesh", &positions, &format!("<polylist>{VERTEX}<vcount>{counts}</vcount><p>{indices}</p></polylist>"))
}

fn turn() -> DQuat {
    DQuat::from_rotation_y(0.5)
}

#[test]
fn named_boxes_and_rectangles_become_rooms_and_portals() {
    for (name, faces, wanted, centre) in
        [("Room_Hall", 6, &[2.0, 3.0, 4.0][..], [1.0, 1.5, 2.0]), ("Portal_Gate", 1, &[2.0, 3.0], [1.0, 1.5, 0.0])]
    {
        // 3ds Max puts a mesh whose pivot is off centre into a nameless child.
        let nodes = format!(r#"<node name="{name}"><translate>10 0 0</translate><node>{MESH}</node></node>"#);
        let output = import(&dae("", &library(faces), &nodes));
        assert_eq!((output.said(), output.triangles().len(), output.materials().len()), (String::new(), 0, 0));
        let (node, world, _) = output.nodes().pop().unwrap();
        let mut size = match &node.kind {
            Kind::Room(room) => room.size.to_vec(),
            Kind::Portal(portal) => portal.size.to_vec(),
            other => panic!("{other:?}"),
        };
        size.sort_by(f64::total_cmp);
        assert_eq!((node.name.as_str(), size.len()), (name, wanted.len()));
        size.iter().zip(wanted).for_each(|(&got, &wanted)| close(got, wanted));
        near(world.translation, (turn() * DVec3::from(centre) + 10.0 * DVec3::X).into());
        if faces == 1 {
            close(world.z_axis.dot(turn() * DVec3::Z).abs(), 1.0);
        }
    }
}

#[test]
fn a_mesh_that_does_not_fit_its_name_is_drawn_with_a_warning() {
    for (name, faces, cause) in
        [("Room_Shell", 5, "not a box"), ("Room_Floor", 1, "not a box"), ("Portal_Frame", 6, "not a flat")]
    {
        let output = import(&dae("", &library(faces), &format!(r#"<node name="{name}">{MESH}</node>"#)));
        mentions(&output.said(), &[name, cause]);
        assert_eq!(output.triangles().len(), 2 * faces);
    }
}

#[test]
fn a_room_that_the_artist_has_hidden_is_still_one() {
    let hidden = extra("FCOLLADA", "<visibility>0</visibility>");
    let nodes = format!(r#"<node name="Rooms">{hidden}<node name="Room_Hall">{MESH}{hidden}</node></node>"#);
    let output = import(&dae("", &library(6), &nodes));
    assert!(output.nodes().iter().all(|(node, ..)| !node.hidden) && matches!(output.nodes()[2].0.kind, Kind::Room(_)));
}

#[test]
fn each_piece_of_a_mesh_named_as_light_points_becomes_one() {
    // Two triangles that share an edge, and one by itself.
    let positions = "0 0 0  1 0 0  0 1 0  1 1 0  5 0 0  6 0 0  5 1 0";
    let library = geometry("mesh", positions, &format!("<triangles>{VERTEX}<p>0 1 2  4 5 6  2 1 3</p></triangles>"));
    let nodes = format!(r#"<node name="Dusk_LightPoints_Quay_250cd"><scale>0.2 0.2 0.2</scale>{MESH}</node>"#);
    let output = import(&dae("", &library, &nodes));
    assert_eq!((output.said(), output.triangles().len()), (String::new(), 0));
    let (node, world, _) = output.nodes().pop().unwrap();
    let Kind::LightPoints(points) = &node.kind else { panic!("{:?}", node.kind) };
    assert_eq!((points.points.len(), points.intensity, points.dusk), (2, 250.0, true));
    close(points.size, 0.2);
    for (point, wanted) in points.points.iter().zip([[0.1, 0.1, 0.0], [1.1, 0.1, 0.0]]) {
        near(world.transform_point3(point.position.into()), wanted);
    }
}
