//! `vizir info` and `vizir poses`.

use crate::cli::{console, framing::Framing, options::SegmentArgs};
use serde_json::json;
use vizir::{MaterialInfo, Result, Scene, Settings, Shot};

/// Rounds off the noise of arithmetic, so that 1 prints as 1 and 0 has no sign.
fn rounded(value: f64) -> f64 {
    if value.abs() < 1e6 { (value * 1e9).round() / 1e9 + 0.0 } else { value }
}

fn format_vector([x, y, z]: [f64; 3]) -> String {
    let [x, y, z] = [x, y, z].map(|value| (value * 1e3).round() / 1e3 + 0.0);
    format!("({x:.3}, {y:.3}, {z:.3})")
}

pub fn info(scene: &Scene, json: bool) -> Result<()> {
    let info = scene.info()?;
    let clips = scene.clips()?;
    if json {
        let cameras = scene
            .cameras()
            .iter()
            .map(|camera| json!({"name": camera.name(), "frames": camera.frames(), "start": camera.start(), "fps": camera.fps()}));
        let clips = clips.iter().map(|clip| json!({"name": clip.name, "frames": clip.frames, "fps": clip.fps}));
        let materials = info.materials.iter().map(|MaterialInfo { name, translucent, opacity, textures, .. }| {
            json!({"name": name, "translucent": translucent, "opacity": opacity, "textures": textures})
        });
        return console::print([json!({
            "triangles": info.triangles,
            "bounds": info.bounds.map(|[min, max]| json!({"min": min.map(rounded), "max": max.map(rounded)})),
            "cameras": cameras.collect::<Vec<_>>(),
            "clips": clips.collect::<Vec<_>>(),
            "materials": materials.collect::<Vec<_>>(),
        })]);
    }
    let bounds =
        info.bounds.map_or("none".into(), |[min, max]| format!("{} to {} m", format_vector(min), format_vector(max)));
    let mut lines = vec![format!("triangles: {}", info.triangles), format!("bounds: {bounds}")];
    lines.push(format!("cameras: {}", scene.cameras().len()));
    lines.extend(scene.cameras().iter().map(|camera| match camera.frames() {
        1 => format!("  {}: still", camera.name()),
        count => {
            format!(
                "  {}: {count} frames at {} fps from {} s",
                camera.name(),
                rounded(camera.fps()),
                rounded(camera.start())
            )
        }
    }));
    if !clips.is_empty() {
        lines.push(format!("clips: {}", clips.len()));
        lines.extend(
            clips.iter().map(|clip| format!("  {}: {} frames at {} fps", clip.name, clip.frames, rounded(clip.fps))),
        );
    }
    lines.push(format!("materials: {}", info.materials.len()));
    lines.extend(info.materials.iter().map(|material| {
        let kind =
            if material.translucent { format!("translucent, opacity {}", material.opacity) } else { "opaque".into() };
        format!("  {}: {}", material.name, [&[kind], &material.textures[..]].concat().join(", "))
    }));
    console::print(lines)
}

pub fn poses(scene: &Scene, segment: &SegmentArgs, rate: Option<f64>, json: bool) -> Result<()> {
    let mut player = scene.player();
    player.play(&segment.segment())?;
    let framing = Framing::new(segment.fit, scene, Settings::default().size);
    console::print(player.shots(rate)?.map(|Shot { time, frame, view, .. }| {
        let view = framing.apply(view);
        let [position, forward, up] = [view.position(), view.forward(), view.up()].map(|vector| vector.map(rounded));
        let [xfov, yfov] = [view.xfov_degrees(), view.yfov_degrees()].map(|angle| angle.map(rounded));
        if json {
            let line = json!({
                "time": rounded(time), "frame": rounded(frame), "position": position, "forward": forward, "up": up,
                "xfov_deg": xfov, "yfov_deg": yfov,
            });
            return line.to_string();
        }
        let angle =
            |name: &str, angle: Option<f64>| angle.map(|angle| format!("  {name} {angle:.2}")).unwrap_or_default();
        let angles = angle("xfov", xfov) + &angle("yfov", yfov);
        let [position, forward, up] = [position, forward, up].map(format_vector);
        format!("{time:8.3} s  frame {frame:7.2}  at {position}  forward {forward}  up {up}{angles}")
    }))
}
