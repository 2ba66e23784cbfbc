//! The scene's TLAS against brute force, and its costs in visited nodes.

use super::*;
use crate::{
    raycast::work::{Work, measure},
    scene::{cpu_skinning::SkinPose, ray::Ray},
};
use glam::{DQuat, DVec3, Vec3};
use vizir_formats::{
    geometry::{Geometry, Morph},
    scene::{self, MorphWeight},
    transform::Transform,
};

/// A world of models, each with one mesh, and its TLAS.
struct Fixture {
    world: World,
    tlas: SceneTlas,
}

#[derive(Clone, Copy)]
struct Model {
    top: NodeId,
    mesh: NodeId,
    joints: [NodeId; 2],
}

fn random_vector(random: &mut fastrand::Rng) -> DVec3 {
    DVec3::from([(); 3].map(|()| 2.0 * random.f64() - 1.0))
}

/// A square from -1 to 1 in x and z.
fn tile() -> Geometry {
    let positions = vec![[-1.0, 0.0, -1.0], [-1.0, 0.0, 1.0], [1.0, 0.0, 1.0], [1.0, 0.0, -1.0]];
    Geometry { positions, indices: vec![0, 1, 2, 2, 3, 0], ..Geometry::default() }
}

fn random_triangles() -> Geometry {
    let mut random = fastrand::Rng::with_seed(3);
    let positions = (0..30).map(|_| random_vector(&mut random).as_vec3().into()).collect();
    Geometry { positions, indices: (0..30).collect(), ..Geometry::default() }
}

/// Random triangles on two joints and a morph target. Their weights do not add up to 1.
fn person() -> Geometry {
    let mut random = fastrand::Rng::with_seed(4);
    let shifts = (0..30).map(|_| random_vector(&mut random).as_vec3().into()).collect();
    let morph =
        Morph { name: "bulge".into(), vertices: (0..30).collect(), differences: [shifts, vec![], vec![], vec![]] };
    let weights = (0..30).map(|_| [random.u16(..46_000), random.u16(..46_000), 0, 0]).collect();
    Geometry { joint_indices: vec![[0, 1, 0, 0]; 30], weights, morphs: vec![morph], ..random_triangles() }
}

impl Fixture {
    fn new() -> Self {
        let mut world = World::default();
        world.graph.add(None, &scene::Node::default(), Kind::Group);
        for (name, geometry) in [("tile", tile()), ("rigid", random_triangles()), ("person", person())] {
            world.geometries.load(name, || Ok(geometry.into())).unwrap();
        }
        Self { world, tlas: SceneTlas::default() }
    }

    fn add(&mut self, geometry: &str, translation: DVec3) -> Model {
        let batch_count = self.world.geometries.get(geometry).unwrap().indices.len() as u32;
        let graph = &mut self.world.graph;
        let morphs = vec![MorphWeight { target: "bulge".into(), weight: 0.0, track: None }];
        let model = Kind::Model(scene::Model { geometry: geometry.into(), morphs, ..Default::default() });
        let placed = scene::Node { transform: Transform { translation, ..Default::default() }, ..Default::default() };
        let top = graph.add(Some(graph.root()), &placed, model);
        let mut add_child = |kind| graph.add(Some(top), &scene::Node::default(), kind);
        let mesh = add_child(Kind::Mesh(scene::Mesh { batch_count, ..Default::default() }));
        Model { top, mesh, joints: [0, 1].map(|index| add_child(Kind::Joint(scene::Joint::Index(index)))) }
    }

    fn cast(&mut self, origin: DVec3, direction: DVec3) -> Option<(NodeId, f64)> {
        self.world.graph.update();
        let query = RayQuery::new(Ray { origin, direction, t_max: f64::INFINITY });
        self.tlas.cast(&mut self.world, &query).unwrap().map(|(node, hit)| (node, hit.t))
    }

    fn cast_down(&mut self, above: DVec3) -> Option<(NodeId, f64)> {
        self.cast(above + 10.0 * DVec3::Y, DVec3::NEG_Y)
    }

    /// Tests every shown triangle by Möller and Trumbore's method.
    fn brute_force(&self, origin: DVec3, direction: DVec3) -> Option<(NodeId, f64)> {
        let graph = &self.world.graph;
        let mut hits = Vec::new();
        for (id, node) in graph.iter().filter(|(_, node)| matches!(node.kind, Kind::Mesh(_)) && node.is_shown()) {
            let ModelRef { id: model, geometry, .. } = self.world.model_of(id).unwrap();
            let positions = SkinPose::new(graph, model, geometry).positions(geometry);
            let from_origin = |vertex: u32| {
                graph.world_of(node).translation - origin
                    + graph.world_of(node).transform_vector3(positions[vertex as usize])
            };
            for [a, b, c] in geometry.indices.as_chunks::<3>().0.iter().map(|vertices| vertices.map(from_origin)) {
                let [p, q] = [direction.cross(c - a), (b - a).cross(a)];
                let [u, v, t] = [-a.dot(p), direction.dot(q), (c - a).dot(q)].map(|value| value / (b - a).dot(p));
                hits.extend((u >= 0.0 && v >= 0.0 && u + v <= 1.0 && t >= 0.0).then_some((id, t)));
            }
        }
        hits.into_iter().min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

#[test]
fn rays_equal_brute_force_after_seeded_changes_near_the_origin_and_far_from_it() {
    for (seed, site) in [(1, DVec3::ZERO), (2, DVec3::new(6e6, 1e5, -2e6))] {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut fixture = Fixture::new();
        let mut models: Vec<Model> = Vec::new();
        let mut hit_count = 0;
        for round in 0..150 {
            for _ in 0..if round % 60 == 0 { 80 } else { 4 } {
                let vector = random_vector(&mut random);
                let chosen = random.usize(..models.len().max(1));
                let graph = &mut fixture.world.graph;
                match (random.u32(..10), models.get(chosen).copied()) {
                    (0..3, _) | (_, None) => {
                        models.push(fixture.add(["tile", "rigid", "person"][random.usize(..3)], site + 6.0 * vector));
                    }
                    (3, Some(model)) => graph.edit(model.top).local_mut().translation = site + 6.0 * vector,
                    (4, Some(model)) => {
                        let local = graph.edit(model.top).local_mut();
                        local.rotation = DQuat::from_scaled_axis(vector);
                        local.scale = vector.signum() + 0.5 * vector;
                    }
                    (5, Some(model)) => {
                        graph.edit(model.joints[random.usize(..2)]).local_mut().translation = 3.0 * vector
                    }
                    (6, Some(model)) => {
                        let Kind::Model(kind) = &mut graph.edit(model.top).kind else { unreachable!() };
                        kind.morphs[0].weight = 3.0 * vector.x;
                    }
                    (7, Some(model)) => graph.edit(model.top).visible ^= true,
                    _ => {
                        graph.remove(models.swap_remove(chosen).top);
                    }
                }
            }
            for _ in 0..6 {
                let origin = site + 9.0 * random_vector(&mut random);
                let direction = (site + 4.0 * random_vector(&mut random) - origin).normalize();
                let found = fixture.cast(origin, direction);
                let wanted = fixture.brute_force(origin, direction);
                assert_eq!(found.map(|(node, _)| node), wanted.map(|(node, _)| node), "round {round}");
                if let Some(((_, found), (_, wanted))) = found.zip(wanted) {
                    assert!((found - wanted).abs() < 1e-10, "{found} and {wanted}");
                    hit_count += 1;
                }
            }
        }
        assert!(hit_count > 300, "{hit_count}");
    }
}

#[test]
fn removing_a_joint_lets_its_vertices_go() {
    let mut fixture = Fixture::new();
    let person = fixture.add("person", DVec3::ZERO);
    let at_rest = fixture.cast_down(DVec3::ZERO);
    fixture.world.graph.edit(person.joints[1]).local_mut().translation.x = 5.0;
    assert!(at_rest.is_some() && fixture.cast_down(DVec3::ZERO) != at_rest);
    fixture.world.graph.remove(person.joints[1]);
    assert_eq!(fixture.cast_down(DVec3::ZERO), at_rest);
}

#[test]
fn no_ray_slips_between_triangles_or_between_tiles() {
    for site in [DVec3::ZERO, DVec3::new(6e6, 0.0, 0.0)] {
        let mut fixture = Fixture::new();
        let turn = DQuat::from_rotation_y(0.7) * DQuat::from_rotation_x(0.2);
        let root = fixture.world.graph.root();
        *fixture.world.graph.edit(root).local_mut() =
            Transform { translation: site, rotation: turn, ..Default::default() };
        for [x, z] in [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]] {
            fixture.add("tile", DVec3::new(x, 0.0, z));
        }
        for step in -99..100 {
            let along = f64::from(step) / 50.0;
            for [x, z] in [[along, 0.0], [0.0, along], [along, along]] {
                let hit = fixture.cast_down(site + turn * DVec3::new(x, 0.0, z));
                assert!(hit.is_some_and(|(_, t)| (t - 10.0).abs() < 1e-8), "{hit:?} at {x}, {z}");
            }
        }
    }
}

#[test]
fn a_tile_is_hit_on_its_rim_and_when_it_is_scaled_to_no_thickness() {
    let mut fixture = Fixture::new();
    let tile = fixture.add("tile", DVec3::ZERO);
    for thickness in [1.0, 0.0] {
        fixture.world.graph.edit(tile.top).local_mut().scale.y = thickness;
        for corner in self::tile().positions {
            let hit = fixture.cast_down(Vec3::from(corner).into());
            assert!(hit.is_some_and(|(node, t)| node == tile.mesh && (t - 10.0).abs() < 1e-12), "{hit:?}");
        }
    }
}

#[test]
fn the_later_node_wins_a_tie_whatever_its_slot_and_the_trees_history() {
    let mut fixture = Fixture::new();
    let root = fixture.world.graph.root();
    fixture.world.graph.edit(root).local_mut().rotation = DQuat::from_rotation_z(0.3);
    let mut random = fastrand::Rng::with_seed(5);
    let mut tiles = Vec::new();
    for _ in 0..200 {
        if tiles.len() > 1 && random.u32(..5) < 2 {
            let Model { top, .. } = tiles.remove(random.usize(..tiles.len()));
            fixture.world.graph.remove(top);
        } else {
            tiles.push(fixture.add("tile", 0.5 * random_vector(&mut random).with_y(0.0)));
        }
        let latest = tiles.last().map(|tile| tile.mesh);
        assert_eq!(fixture.cast_down(DVec3::ZERO).map(|(node, _)| node), latest);
    }
}

#[test]
fn a_ray_and_a_change_cost_the_logarithm_of_the_scene() {
    let visits_in = |side: u32| {
        let mut fixture = Fixture::new();
        let place = |index: u32| 3.0 * DVec3::new((index % side).into(), 0.0, (index / side).into());
        let tiles: Vec<_> = (0..side * side).map(|index| fixture.add("tile", place(index))).collect();
        fixture.cast_down(DVec3::ZERO);
        let chosen = || (0..8).map(|step| step * side * side / 8 + 3);
        let rays = measure(Work::NodeVisit, || {
            for index in chosen() {
                assert_eq!(fixture.cast_down(place(index)), Some((tiles[index as usize].mesh, 10.0)));
            }
        });
        let changes = measure(Work::NodeVisit, || {
            for index in chosen() {
                fixture.world.graph.remove(tiles[index as usize].top);
                fixture.world.graph.edit(tiles[index as usize + 1].top).local_mut().translation =
                    place(index) + DVec3::Y;
                fixture.add("tile", place(index + 1));
                assert_eq!(fixture.cast_down(place(index)), Some((tiles[index as usize + 1].mesh, 9.0)));
            }
        });
        [rays, changes]
    };
    // A hundred times the nodes has twice the logarithm.
    let [small, large] = [10, 100].map(visits_in);
    assert!(small.iter().zip(large).all(|(&small, large)| small > 0 && large < 3 * small), "{small:?} and {large:?}");
}

#[test]
fn a_model_is_deformed_only_when_a_ray_comes_near_and_once_for_each_pose() {
    let mut fixture = Fixture::new();
    let people: Vec<_> = (0..30).map(|index| fixture.add("person", DVec3::X * 10.0 * f64::from(index))).collect();
    let deformations = |fixture: &mut Fixture, x: f64| {
        measure(Work::Deformation, || {
            for step in 0..5 {
                fixture.cast_down(DVec3::new(x, 0.0, 0.1 * f64::from(step)));
            }
        })
    };
    let raise_arms = |fixture: &mut Fixture, height: f64| {
        for person in &people {
            fixture.world.graph.edit(person.joints[1]).local_mut().translation.y = height;
        }
    };
    assert_eq!([-50.0, 20.0, 20.0].map(|x| deformations(&mut fixture, x)), [0, 1, 0]);
    raise_arms(&mut fixture, 0.5);
    assert_eq!([-50.0, 20.0].map(|x| deformations(&mut fixture, x)), [0, 1]);
    raise_arms(&mut fixture, 0.5);
    assert_eq!(deformations(&mut fixture, 20.0), 0);
}

#[test]
fn a_removed_mesh_lets_its_geometry_go() {
    let mut fixture = Fixture::new();
    let tops = ["rigid", "person"].map(|geometry| fixture.add(geometry, DVec3::ZERO).top);
    assert!(fixture.cast_down(DVec3::ZERO).is_some());
    for top in tops {
        let removed = fixture.world.graph.remove(top);
        fixture.tlas.remove_nodes(removed.into_iter().map(|(id, _)| id));
    }
    for name in ["rigid", "person"] {
        assert_eq!(Arc::strong_count(fixture.world.geometries.get(name).unwrap()), 1);
    }
}
