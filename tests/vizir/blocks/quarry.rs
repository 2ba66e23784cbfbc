use crate::support::*;

#[cfg(target_os = "linux")]
#[test]
fn the_quarry_is_dug_built_and_glued_with_the_mouse() {
    let fixture = Fixture::new();
    let mut window = crate::desktop::Window::open(&fixture, "demo quarry --shadows off", "quarry.*Vizir");
    // The pointer is on the quarry's floor, whose top is of chisels.
    let use_tool = |key: &str, tool: &str, deed: &str| {
        window.press(key, tool);
        window.xdotool("mousemove 200 280 click 1");
        window.wait_for_title(deed);
        let title = window.xdotool("getwindowfocus getwindowname");
        title[title.find('[').unwrap()..].to_owned()
    };
    let floor = use_tool("3", "Glue", "block_glue");
    let built = use_tool("2", "Build", "block_set");
    assert_ne!(built, floor);
    assert_eq!(use_tool("3", "Glue", "block_glue"), built);
    assert_eq!(use_tool("1", "Dig", "block_remove"), built);
    assert_eq!(use_tool("3", "Glue", "block_glue"), floor);
    window.xdotool("key Escape");
    assert!(eventually(|| window.vizir.0.try_wait().unwrap(), Option::is_some).unwrap().success());
}

#[test]
fn the_quarry_is_filmed_with_no_display() {
    let fixture = Fixture::new();
    fixture.vizir("demo quarry --from 0 --to 1 --rate 30 --size 64x36 --shadows off");
    let [red, _, blue] = saved_pixel(&fixture.path("vizir-demo/frame_00001.png"), [20, 14]);
    assert!(red > blue + 40, "there is no roof of clay");
}
