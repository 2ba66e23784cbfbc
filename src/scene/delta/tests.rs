//! The graph's indexes and deltas against searches of the whole graph, after seeded edits.

use crate::scene::{
    delta::DeltaReader,
    graph::{Graph, NodeId},
};
use fastrand::Rng;
use std::collections::BTreeSet;
use vizir_formats::scene::{self, Kind};

/// Few, so that most are shared, and one holds a slash.
const NAMES: [&str; 5] = ["", "Truck", "Cab", "Wheel", "Cab/Wheel"];

fn add(graph: &mut Graph, parent: Option<NodeId>, name: &str) -> NodeId {
    graph.add(parent, &scene::Node { name: name.into(), ..Default::default() }, Kind::Group)
}

fn edit_at_random(graph: &mut Graph, rng: &mut Rng) {
    let ids: Vec<NodeId> = graph.ids().collect();
    let [id, other] = [(); 2].map(|()| ids[rng.usize(..ids.len())]);
    match rng.u32(..10) {
        0 if id != graph.root() && graph.height(id) < 2 => drop(graph.remove(id)),
        // As the command does, it refuses a place that another node has.
        1 if graph.numbered_child(other, graph[id].number, &graph[id].name).is_none() => {
            drop(graph.reparent(id, other))
        }
        2 => graph.edit(id).local_mut().translation.x += 1.0,
        _ if graph.children(id).all(|child| graph[child].adoption().is_none()) => {
            add(graph, Some(id), NAMES[rng.usize(..NAMES.len())]);
        }
        _ => {}
    }
}

#[test]
fn every_node_is_found_by_its_paths_after_any_edits() {
    let mut rng = Rng::with_seed(1);
    let mut graph = Graph::default();
    add(&mut graph, None, "");
    for _ in 0..8 {
        (0..50).for_each(|_| edit_at_random(&mut graph, &mut rng));
        for (id, node) in graph.iter() {
            assert_eq!(graph.find(&graph.shortest_path(id)), Ok(id));
            assert_eq!(graph.find(&graph.whole_path(id)), Ok(id));
            assert_eq!(graph.by_serial(node.serial), Some(id));
        }
        for ending in ["Wheel", "Cab/Wheel", "Truck/Cab/Wheel", "Truck/Truck"] {
            let ends_so = |&id: &NodeId| {
                !graph[id].name.is_empty() && format!("/{}", graph.path(id)).ends_with(&format!("/{ending}"))
            };
            let found: BTreeSet<NodeId> = graph.with_path_ending(ending).collect();
            // The ending must start where a name does, which only a name with a slash can belie.
            let has_slash = |id: NodeId| graph.names_upwards(id).any(|name| name.contains('/'));
            assert!(found.iter().all(ends_so));
            assert!(graph.ids().filter(ends_so).all(|id| found.contains(&id) || has_slash(id)));
        }
    }
}

#[test]
fn world_transforms_are_shared_where_they_can_be_and_follow_any_edits() {
    let mut rng = Rng::with_seed(3);
    let mut graph = Graph::default();
    add(&mut graph, None, "");
    for _ in 0..30 {
        (0..20).for_each(|_| edit_at_random(&mut graph, &mut rng));
        graph.update();
        for id in graph.ids() {
            let offset: f64 = graph.lineage(id).map(|above| graph[above].local().translation.x).sum();
            assert_eq!(graph.world(id).translation.x, offset);
        }
        assert!(graph.worlds.count() <= graph.ids().filter(|&id| graph[id].edits.is_some()).count());
    }
    assert!(graph.worlds.count() < graph.node_count() * 2 / 3);
}

#[test]
fn deltas_keep_a_reader_equal_to_the_graph_however_seldom_it_reads() {
    let mut rng = Rng::with_seed(2);
    let mut graph = Graph::default();
    add(&mut graph, None, "");
    let mut reader = DeltaReader::default();
    let mut known = BTreeSet::new();
    // The longest run overflows the graph's log.
    for edits in [1, 30, 0, 4000, 5, 200] {
        (0..edits).for_each(|_| edit_at_random(&mut graph, &mut rng));
        graph.update();
        let delta = reader.read(&graph);
        assert!(delta.removed.iter().all(|id| known.remove(id)));
        assert!(delta.added.iter().all(|&id| known.insert(id) && delta.moved.contains(&id)));
        assert!(delta.added.is_sorted_by_key(|&id| graph[id].serial));
        assert_eq!(known, graph.ids().collect());
    }

    let root = graph.root();
    let new = add(&mut graph, Some(root), "New");
    graph.update();
    let delta = reader.read(&graph);
    assert_eq!((&delta.added[..], &delta.moved[..]), (&[new][..], &[new][..]));
    assert!(delta.removed.is_empty() && delta.restyled.is_empty());
}
