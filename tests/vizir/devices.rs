//! Device loss, missing adapters, validation errors, and back ends that lack a feature.
#![cfg(target_os = "linux")]

use crate::{desktop::Window, driver::Driver, serving::*, support::*};
use serde_json::json;
use std::fs::{self, File};
use vizir::{Gpu, Renderer, Scene, wgpu};

/// Resets at each call that a window needs, in the recovery from another, and with a driver that is slow to return.
const WINDOW_SCRIPTS: [&str; 6] = [
    "vkQueueSubmit 0",
    "vkQueueSubmit 1",
    "vkGetSemaphoreCounterValue 2",
    "vkAcquireNextImageKHR 0",
    "vkQueuePresentKHR 0, vkCreateSwapchainKHR 0, vkQueuePresentKHR 0",
    "vkWaitSemaphores 0, vkCreateDevice 0, vkWaitSemaphores 0",
];

fn log(fixture: &Fixture) -> String {
    fs::read_to_string(fixture.path("log/stderr")).unwrap()
}

/// Makes the driver of a running process follow a script, and repeats `meanwhile` until it has.
#[track_caller]
fn reset(fixture: &Fixture, driver: &Driver, script: &str, mut meanwhile: impl FnMut()) {
    let wanted = Driver::failures(&log(fixture)) + script.split(',').count();
    driver.fail_at(script);
    let step = || {
        meanwhile();
        log(fixture)
    };
    eventually(step, |log| Driver::failures(log) == wanted && log.trim_end().ends_with("has taken its place"));
}

fn open_window(fixture: &Fixture, driver: &Driver, line: &str, title: &str) -> Window {
    Window::open_with(fixture, line, title, |command| _ = driver.install(command))
}

#[test]
fn a_headless_display_answers_every_command_through_resets() {
    let fixture = Fixture::new();
    let driver = Driver::build(&fixture.path(""));
    fixture.scene_file(&wall("red", 3.0));
    let mut command = fixture.command("serve set.scene.xml --headless --lockstep --listen 0 --size 64x64 --msaa 1");
    driver.install(&mut command).stderr(File::create(fixture.write("log/stderr", "")).unwrap());
    let _display = ChildGuard(command.spawn().unwrap());
    let mut client = JsonClient::to(address_in(&fixture.path("log/stderr"), "JSON"));
    // In lockstep only commands submit: the loading thread first, then a snapshot's picture, then its read-back.
    let submits = (0..4).map(|count| format!("vkQueueSubmit {count}"));
    let others = [
        "vkWaitSemaphores 0",
        "vkGetSemaphoreCounterValue 0",
        "vkQueueSubmit 0, vkQueueSubmit 0, vkWaitSemaphores 0",
        "vkWaitSemaphores 0, vkCreateDevice 0, vkCreateDevice 0",
    ];
    for script in submits.chain(others.map(String::from)) {
        reset(&fixture, &driver, &script, || {
            client.ok(json!({"cmd": "add", "name": "Near", "xml": square("green", r#"tz="-2" sx="0.5""#)}));
            client.ok(json!({"cmd": "snapshot", "path": "a.png"}));
            assert_eq!([MIDDLE, LEFT].map(|at| saved_pixel(&fixture.path("a.png"), at)), [[0, 255, 0], [255, 0, 0]]);
            client.ok(json!({"cmd": "remove", "node": "Near"}));
        });
    }
    assert_mentions(client.event("problem")["error"].as_str().unwrap(), &["device was lost", "the driver reports"]);

    // If a file was deleted after it was loaded, only what used it is missing after the recovery.
    client.ok(json!({"cmd": "add", "name": "Near", "xml": square("green", r#"tz="-2" sx="0.5""#)}));
    fs::remove_file(fixture.path("green.material.xml")).unwrap();
    driver.fail_at("vkQueueSubmit 0");
    client.ok(json!({"cmd": "snapshot", "path": "b.png"}));
    assert_eq!(saved_pixel(&fixture.path("b.png"), MIDDLE), [255, 0, 0]);
    eventually(|| log(&fixture), |log| log.contains("green.material.xml"));
}

#[test]
fn a_film_is_the_same_wherever_a_reset_falls() {
    let fixture = Fixture::new();
    let driver = Driver::build(&fixture.path(""));
    max_export(&fixture);
    let film = |script: &str| {
        driver.fail_at(script);
        let mut command = fixture.command("render plant.dae --rate 1 --size 32x32 --msaa 1 -o film");
        let [_, log] = expect_exit(driver.install(&mut command), 0);
        let pictures = [0, 1].map(|number| fs::read(fixture.path(&format!("film/frame_0000{number}.png"))).unwrap());
        (pictures, Driver::failures(&log))
    };
    let (wanted, _) = film("");
    // From the first call of loading to the last of dropping the device.
    for count in 0.. {
        let (pictures, failures) = film(&format!("* {count}"));
        assert!(pictures == wanted, "after a reset at call {count}");
        if failures == 0 {
            assert!(count > 10);
            break;
        }
    }

    driver.fail_at(&"vkWaitSemaphores 1,".repeat(20));
    let mut command = fixture.command("render plant.dae --frame 30 --size 32x32 -o film/frame_00000.png");
    let [_, log] = expect_exit(driver.install(&mut command), 1);
    assert!(Driver::failures(&log) > 1);
    assert_mentions(&log, &["error: the graphics device was lost"]);
    assert!(fs::read(fixture.path("film/frame_00000.png")).unwrap() == wanted[0]);
}

#[test]
fn the_displays_window_outlives_resets() {
    let fixture = Fixture::new();
    let driver = Driver::build(&fixture.path(""));
    fixture.scene_file(&format!(r#"<Group name="A">{}</Group>"#, wall("red", 3.0)));
    let mut window = open_window(&fixture, &driver, "serve set.scene.xml --listen 0 --rate 20", "Vizir");
    let mut client = JsonClient::to(address_in(&fixture.path("log/stderr"), "JSON"));
    for script in WINDOW_SCRIPTS {
        reset(&fixture, &driver, script, || _ = client.ok(json!({"cmd": "snapshot", "path": "a.png"})));
    }
    reset(&fixture, &driver, "vkCreateSwapchainKHR 0", || {
        _ = window.xdotool(&format!("windowsize {} 400 300", window.id))
    });
    client.ok(json!({"cmd": "material", "node": "A", "uniform": "matDiffuseCol", "value": [0, 0, 1]}));
    window.assert_pixel([200, 150], [0, 0, 255]);

    driver.fail_at("vkDeviceWaitIdle 0");
    expect_exit(std::process::Command::new("kill").arg(window.vizir.0.id().to_string()), 0);
    assert!(eventually(|| window.vizir.0.try_wait().unwrap(), Option::is_some).unwrap().success());
    assert_mentions(&log(&fixture), &["fails vkDeviceWaitIdle"]);
}

#[test]
fn the_player_and_its_panel_outlive_resets() {
    let fixture = Fixture::new();
    let driver = Driver::build(&fixture.path(""));
    fixture.scene_file(&wall("red", 1.0));
    let window = open_window(&fixture, &driver, "play set.scene.xml", "fps.*Vizir");
    for script in WINDOW_SCRIPTS {
        reset(&fixture, &driver, script, || {});
    }
    // A paused player submits nothing until a saved file is reloaded.
    window.press("space", "paused");
    driver.fail_at("vkWaitSemaphores 0");
    fixture.scene_file(&wall("green", 1.0));
    window.assert_pixel([320, 150], [0, 255, 0]);
    // The panel's first button.
    window.xdotool("mousemove 30 324 sleep 0.2 click 1");
    window.wait_for_title("playing");
}

#[test]
fn the_quarry_outlives_a_reset() {
    let fixture = Fixture::new();
    let driver = Driver::build(&fixture.path(""));
    let window = open_window(&fixture, &driver, "demo quarry --shadows off", "quarry.*Vizir");
    reset(&fixture, &driver, "vkQueueSubmit 1", || {});
    window.press("3", "Glue");
}

#[test]
fn an_error_that_the_validation_layers_find_is_fatal() {
    let fixture = Fixture::new();
    let driver = Driver::build(&fixture.path(""));
    fixture.scene_file(&wall("red", 1.0));
    let mut command = fixture.command("render set.scene.xml --size 64x64 -o a.png");
    expect_exit(driver.install(&mut command).env("WGPU_VALIDATION", "1"), 0);
    assert_mentions(&expect_exit(command.env("DRIVER_TINY_VIEWPORTS", "1"), 101)[1], &["VUID-VkViewport-width"]);
}

#[test]
fn opengl_does_not_stand_in_for_vulkan() {
    let fixture = Fixture::new();
    fixture.scene_file(&wall("red", 1.0));
    for line in ["render set.scene.xml -o a.png", "check set.scene.xml"] {
        let no_driver = [("VK_ICD_FILENAMES", "none"), ("VK_DRIVER_FILES", "none")];
        assert_mentions(
            &expect_exit(fixture.command(line).envs(no_driver), 1)[1],
            &["Vulkan driver", "mesa-vulkan-drivers"],
        );
        assert_mentions(
            &expect_exit(fixture.command(line).env("WGPU_BACKEND", "gl"), 1)[1],
            &["WGPU_BACKEND", "vulkan"],
        );
    }
    assert!(!fixture.path("a.png").exists());
}

/// Direct3D 12 takes the direct path with all of its features. Without this one, any back end does.
#[test]
fn shaders_that_read_the_instance_index_draw_the_same_with_direct_draws() {
    let fixture = Fixture::new();
    let shader = "[[FX]]
        context OPAQUE { VertexShader = compile GLSL VS; PixelShader = compile GLSL FS; }
        [[VS]]
        uniform mat4 viewProjMat; uniform mat4 worldMat; attribute vec3 vertPos;
        void main() { gl_Position = viewProjMat * worldMat * vec4(vertPos, 1.0); }
        [[FS]]
        void main() { gl_FragColor = vec4(0.0, 1.0, 0.0, 1.0); }";
    fixture.write("own.shader", shader);
    fixture.material("own", "", "own.shader", "");
    let nodes = [
        square("red", r#"tz="-5""#),
        square("own", r#"tx="-3" tz="-5""#),
        square("own", r#"tx="3" tz="-5""#),
        r#"<Sky material="builtin:materials/sky.material.xml"/><Overlay text="Stop" height="0.2"/>"#.into(),
    ];
    let descriptor = wgpu::DeviceDescriptor {
        required_features: GPU.device().features() - wgpu::Features::INDIRECT_FIRST_INSTANCE,
        required_limits: GPU.device().limits(),
        ..Default::default()
    };
    let (device, queue) = pollster::block_on(GPU.adapter().request_device(&descriptor)).unwrap();
    let direct = Gpu::from_device(GPU.adapter().clone(), device, queue);
    let mut scene = Scene::open(fixture.scene_file(&nodes.concat())).unwrap();
    let view = scene.player().view();
    let [directly, indirectly] = [&direct, &GPU]
        .map(|gpu| Renderer::new(gpu, &scene, &fixture.settings).unwrap().picture(&mut scene, &view).unwrap());
    for (at, color) in [(LEFT, GREEN), (MIDDLE, RED), (RIGHT, GREEN)] {
        assert_pixel(&directly, at, color);
    }
    assert_similar(&directly, &indirectly, 0, 0);
}
