//! Work that recurs leaves nothing behind. These tests count the live blocks of Rust's heap, which has wgpu's and not the
//! driver's. `scripts/soak` measures whole processes.

use crate::{serving::*, support::*};
use serde_json::json;
use std::{
    alloc::{GlobalAlloc, Layout, System},
    process::Command,
    sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed},
};
use vizir::{Canvas, Engine, Server};

/// Set in the process that runs one of these tests and no other.
const ALONE: &str = "VIZIR_TEST_ALONE";
const ROUNDS: isize = 24;

static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static LIVE_BLOCKS: AtomicIsize = AtomicIsize::new(0);

struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

fn count(blocks: isize) {
    if IS_COUNTING.load(Relaxed) {
        LIVE_BLOCKS.fetch_add(blocks, Relaxed);
    }
}

// SAFETY: each call goes on to the system's allocator as it came.
#[expect(unsafe_code, reason = "only an allocator sees every block")]
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(1);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-1);
        unsafe { System.dealloc(block, layout) }
    }
}

/// Runs the calling test in a process of its own, where no other test allocates.
fn alone(test: impl FnOnce()) {
    if std::env::var_os(ALONE).is_some() {
        IS_COUNTING.store(true, Relaxed);
        return test();
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).env(ALONE, "1");
    let [report, _] = expect_exit(&mut command, 0);
    assert_mentions(&report, &["1 passed"]);
}

/// Fails if rounds leave a block each. A leak shows in every batch, and a cache that fills or a thread that lags in few.
#[track_caller]
fn assert_flat(what: &str, mut round: impl FnMut(isize)) {
    let growths = [0, 1, 2, 3].map(|batch| {
        let before = LIVE_BLOCKS.load(Relaxed);
        (batch * ROUNDS..(batch + 1) * ROUNDS).for_each(&mut round);
        LIVE_BLOCKS.load(Relaxed) - before
    });
    assert!(
        growths.iter().any(|&growth| growth < ROUNDS / 2),
        "{what}: {ROUNDS} rounds at a time leave {growths:?} blocks"
    );
}

fn load_and_unload(engine: &mut Engine, scene: &str) {
    reply_to(engine, json!({"cmd": "load", "scene": scene, "name": "Visitor"}));
    reply_to(engine, json!({"cmd": "unload", "node": "Visitor"}));
}

#[test]
fn waits_for_the_device_leave_nothing() {
    alone(|| {
        let fixture = Fixture::new();
        let mut server = Server::new(engine_without_gpu(&fixture, ""), &server_config(&fixture)).unwrap();
        let gpu = plain_device();
        assert_flat("a window's frame", |_| server.serve_during(|| Canvas::paint(&gpu, || {})).unwrap());
    });
}

#[test]
fn loads_leave_nothing_though_no_picture_is_drawn() {
    alone(|| {
        let fixture = Fixture::with_small_shadow_maps("forward");
        // Hidden, since the log of visible changes takes thousands of rounds to fill.
        let panel = r#"<Panel pixelsX="8" pixelsY="8" width="1" visible="false"/>"#;
        fixture.write("panel.scene.xml", panel);
        let mut engine = fixture.engine(panel);
        assert_flat("a load with a warm-up", |_| load_and_unload(&mut engine, "panel.scene.xml"));

        reply_to(&mut engine, json!({"cmd": "load", "scene": "panel.scene.xml"}));
        assert_flat("a further copy", |_| load_and_unload(&mut engine, "panel.scene.xml"));
    });
}

#[test]
fn smoothed_nodes_and_rewritten_files_leave_nothing() {
    alone(|| {
        let fixture = Fixture::new();
        let mut engine = engine_without_gpu(&fixture, "");
        assert_flat("smoothed nodes", |_| {
            for _ in 0..12 {
                reply_to(&mut engine, json!({"cmd": "add", "name": "Truck"}));
                reply_to(&mut engine, json!({"cmd": "set", "node": "Truck", "position": [1, 0, 0], "smooth": true}));
                reply_to(&mut engine, json!({"cmd": "remove", "node": "Truck"}));
            }
        });

        // A leader hashes what it loads.
        let mut config = server_config(&fixture);
        config.lead = true;
        let mut server = Server::new(engine, &config).unwrap();
        assert_flat("a rewritten file", |round| {
            fixture.write("yard.scene.xml", format!("<Group/>{}", " ".repeat(round as usize)));
            load_and_unload(server.engine(), "yard.scene.xml");
        });
    });
}

#[test]
fn a_follower_drops_the_scene_that_it_read_ahead_for_a_load_that_never_came() {
    let fixture = Fixture::new();
    fixture.write("broken.scene.xml", "<Group>");
    let [mut leads, mut follows] = [(); 2].map(|()| server_config(&fixture));
    leads.lead = true;
    let leader = TestServer::new(engine_without_gpu(&fixture, ""), &leads);
    follows.follow = Some(leader.address);
    let follower = TestServer::new(engine_without_gpu(&fixture, ""), &follows);
    let [mut lead, mut follow] = [leader.client(), follower.client()];
    eventually(|| follow.stats(), |stats| stats["follow"]["joined"] == true);

    // The leader announces the load before it finds the fault.
    lead.refused(json!({"cmd": "load", "scene": "broken.scene.xml"}), &["broken.scene.xml"]);
    lead.ok(json!({"cmd": "step", "seconds": 1}));
    assert_eq!(follow.stats()["loading"], 1);
    lead.ok(json!({"cmd": "reset"}));
    lead.ok(json!({"cmd": "step", "seconds": 1}));
    assert_eq!(follow.stats()["loading"], 0);
}
