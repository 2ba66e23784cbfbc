//! The header, and C programs that are compiled against it and run.
#![cfg(target_os = "linux")]

#[path = "../../tests/driver/mod.rs"]
mod driver;

use driver::Driver;
use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
};
use tempfile::TempDir;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

/// The demo's names, and a green sheet that hangs from the hook, 3 m to the left of the camera's axis. The
/// camera has an attribute to warn of.
const SCENE: &str = r#"<Group><Camera name="Eye" colour="red"/><Group name="Trolley"><Group name="Hook" ty="-1" tz="-5">
    <Reference sceneGraph="sheet.scene.xml" tx="-3" ty="1"/></Group></Group></Group>"#;

/// Compiles a program in a folder that holds the scene.
fn program(source: &str, libraries: &[&str]) -> (TempDir, Command) {
    let folder = TempDir::new().unwrap();
    let geometry = vizir_formats::geometry::Geometry {
        positions: vec![[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]],
        indices: vec![0, 1, 2],
        ..Default::default()
    };
    let sheet = r#"<Model geometry="a.geo"><Mesh material="a.material.xml" batchStart="0" batchCount="3"/></Model>"#;
    let green = r#"<Material><Shader source="builtin:shaders/model.shader"/><ShaderFlag name="_F06_Unlit"/>
        <Uniform name="matDiffuseCol" a="0" b="1" c="0" d="1"/></Material>"#;
    let centred = SCENE.replace("-3", "0");
    let texts =
        [("a.scene.xml", SCENE), ("b.scene.xml", &centred), ("sheet.scene.xml", sheet), ("a.material.xml", green)];
    texts.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    std::fs::write(folder.path().join("a.geo"), geometry.write()).unwrap();

    let test_program = std::env::current_exe().unwrap();
    let built = test_program.parent().unwrap();
    let path = folder.path().join("program");
    let mut cc = Command::new("cc");
    cc.args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Iinclude", source, "-o"]).arg(&path);
    output(cc.arg("-L").arg(built).arg("-lvizir_c").args(libraries).current_dir(CRATE));
    let mut command = Command::new(path);
    command.env("LD_LIBRARY_PATH", built).current_dir(&folder);
    (folder, command)
}

#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?} gave {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_header_is_the_one_that_cbindgen_makes() {
    let config = cbindgen::Config::from_file(Path::new(CRATE).join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(Path::new(CRATE).join("src/lib.rs"));
    let made = Path::new(env!("CARGO_TARGET_TMPDIR")).join("vizir.h");
    builder.generate().unwrap().write_to_file(&made);
    let is_same = std::fs::read_to_string(&made).unwrap() == include_str!("../include/vizir.h");
    assert!(is_same, "copy {} to capi/include/", made.display());
}

#[test]
fn the_example_moves_a_node_into_its_picture_even_if_the_driver_is_reset() {
    let (folder, mut crane) = program("examples/crane.c", &[]);
    crane.args(["a.scene.xml", "out.ppm"]);
    let check = |crane: &mut Command| {
        let ran = crane.output().unwrap();
        assert!(ran.status.success(), "{ran:?}");
        let reply: serde_json::Value = serde_json::from_slice(&ran.stdout).unwrap();
        assert_eq!(reply["position"], serde_json::json!([3.0, -1.0, -5.0]));
        let picture = std::fs::read(folder.path().join("out.ppm")).unwrap();
        assert_eq!(picture.strip_prefix(b"P6 640 360 255\n").unwrap()[3 * (180 * 640 + 320)..][..3], [0, 255, 0]);
        Driver::failures(&String::from_utf8_lossy(&ran.stderr))
    };
    check(&mut crane);
    // While it opens, while it resizes, and while it reads the picture back.
    let driver = Driver::build(folder.path());
    driver.fail_at("vkQueueSubmit 0, vkWaitSemaphores 1, vkCreateDevice 0, vkWaitSemaphores 1");
    assert_eq!(check(driver.install(&mut crane)), 4);
}

#[test]
fn the_example_draws_a_mesh_and_a_texture_from_memory() {
    let (folder, mut example) = program("examples/from_memory.c", &[]);
    output(example.arg("out.ppm"));
    let picture = std::fs::read(folder.path().join("out.ppm")).unwrap();
    let pixels = picture.strip_prefix(b"P6 64 64 255\n").unwrap().as_chunks::<3>().0;
    let quarters = [[16, 16], [48, 16], [16, 48], [48, 48]].map(|[x, y]| pixels[64 * y + x]);
    assert_eq!(quarters, [[255, 255, 0], [0, 255, 0], [255, 0, 0], [0, 0, 0]]);
}

#[test]
fn mistakes_and_stale_handles_are_errors() {
    let (_folder, mut mistakes) = program("tests/mistakes.c", &[]);
    assert_eq!(output(mistakes.arg("a.scene.xml")), "[]\n");
}

#[test]
fn the_example_draws_into_its_own_window_even_if_the_driver_is_reset() {
    let (folder, mut window) = program("examples/window.c", &["-lX11"]);
    window.args(["b.scene.xml", "6"]);
    let check = |window: &mut Command| {
        // It ends when its last client does.
        let words = "-displayfd 1 -nolisten tcp -terminate -screen 0 640x360x24".split(' ');
        let mut server = Command::new("Xvfb").args(words).stdout(Stdio::piped()).spawn().unwrap();
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let ran = window.env("DISPLAY", format!(":{number}")).output();
        _ = server.kill().and(server.wait());
        let ran = ran.unwrap();
        assert_eq!(ran.stdout, b"00ff00\n", "{ran:?}");
        Driver::failures(&String::from_utf8_lossy(&ran.stderr))
    };
    check(&mut window);
    let driver = Driver::build(folder.path());
    driver.fail_at("vkQueuePresentKHR 0, vkCreateSwapchainKHR 0, vkQueueSubmit 3");
    assert_eq!(check(driver.install(&mut window)), 3);
}
