//! The examples of `docs/connecting.md`, on the demo's crane. Those in C and `crane.py` are run by their packages' tests.

use crate::{serving::*, support::*};
use std::{path::PathBuf, process::Command};
use vizir::{Engine, Scene};

#[path = "../../examples/crane.rs"]
#[expect(dead_code)]
mod crane;

fn example(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "examples", name].iter().collect()
}

#[test]
fn a_simulator_moves_the_crane_by_json_cigi_and_rust() {
    let fixture = Fixture::new();
    fixture.vizir("demo --export hall");
    let scene = fixture.path("hall/crane-hall.scene.xml");
    let mut config = server_config(&fixture);
    config.cigi = "127.0.0.1:0".parse().ok();
    config.entities = Some(example("crane.entities.xml"));
    let serve = || TestServer::new(Engine::new(Scene::open(&scene).unwrap(), None), &config);
    let python = |name: &str, words: &[&str]| {
        expect_exit(Command::new("python3").arg(example(name)).args(words).env_remove("VIZIR_TOKEN"), 0)[0].clone()
    };

    let served = serve();
    let page = include_str!("../../docs/connecting.md");
    let mut client = served.client();
    let mut replies = 0;
    for line in page.lines() {
        match line.split_once(' ') {
            Some(("→", command)) => client.send(command),
            Some(("←", reply)) => {
                assert_eq!(client.line(), serde_json::from_str(reply).ok());
                replies += 1;
            }
            _ => {}
        }
    }
    assert!(replies > 4);

    // `crane.py` is tested on a stand-in for the crane, with these names.
    for path in ["Bridge/Festoon", "Bridge/Trolley/Ropes", "Bridge/Trolley/Hook/Load"] {
        assert!(client.position(path)[1] > 0.0);
    }

    let served = serve();
    assert_eq!(
        python("cigi_host.py", &[&served.cigi.unwrap().port().to_string()]),
        "the eye is 3.0 m above the floor\n"
    );
    let [x, _, z] = served.client().position("Trolley");
    assert_near([x, 0.0, z], [-2.5, 0.0, -9.0]);

    let reply = crane::move_trolley(&scene, &fixture.path("out.png"), &fixture.settings).unwrap();
    assert_near([vector(&reply["position"])[0], 0.0, 0.0], [3.0, 0.0, 0.0]);
    assert!(fixture.path("out.png").exists());
}
