//! What a click does, and the panel that chooses it.

use egui::{Color32, Panel, Ui};
use glam::{DVec3, IVec3};
use serde_json::{Value, json};
use vizir::Hit;
use vizir_formats::region::{
    COATINGS, HOLDS,
    lattice::{self, Cell},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Dig,
    Build,
    Glue,
    Split,
    Join,
    Coat,
}

/// In the order of their number keys.
pub const TOOLS: [Tool; 6] = [Tool::Dig, Tool::Build, Tool::Glue, Tool::Split, Tool::Join, Tool::Coat];

const MATERIALS: [&str; 4] = ["stone", "sand", "clay", "glass"];

const HELP: &str =
    "Left button: use the tool.  Right button: look around.  W A S D Q E: fly.  Wheel: speed.  Esc: quit.";

pub struct Kit {
    pub tool: Tool,
    material: &'static str,
    coating: &'static str,
    paint: [f32; 3],
    grade: usize,
    /// Whether new blocks get glue.
    sticks: bool,
    /// Whether digging takes all around the block, as a bucket does.
    scoops: bool,
}

impl Kit {
    pub fn new() -> Self {
        let (tool, material, coating, paint) = (Tool::Dig, MATERIALS[2], "paint", [0.6, 0.03, 0.02]);
        Self { tool, material, coating, paint, grade: 2, sticks: false, scoops: false }
    }

    /// The block that a click would act on. Anything that is no block is the plain.
    pub fn target(&self, hit: &Hit) -> Option<Cell> {
        let Some(numbers) = hit.details.get(if self.tool == Tool::Build { "beside" } else { "block" }) else {
            let point = lattice::space_from_lattice(1.0).inverse() * DVec3::from(hit.position);
            return (self.tool == Tool::Build).then(|| lattice::locate(point.with_z(1e-3)).0);
        };
        let [a, b, h, kind]: [i32; 4] = serde_json::from_value(numbers.clone()).ok()?;
        Some(Cell { knot: IVec3::new(a, b, h), kind: kind as u8 })
    }

    /// The command for a click. `is_split` says that the target has loose fragments.
    pub fn command(&self, hit: &Hit, target: Cell, is_split: bool) -> Value {
        let (at, detail) = (target.numbers(), |key: &str| hit.details.get(key));
        match self.tool {
            Tool::Dig if self.scoops => {
                let corners =
                    [(target.knot - 1).with_z((target.knot.z - 1).max(0)), (target.knot + 1).with_z(target.knot.z)];
                json!({"cmd": "block_remove", "at": corners[0].to_array(), "to": corners[1].to_array()})
            }
            Tool::Dig => json!({"cmd": "block_remove", "at": at, "fragment": detail("fragment").filter(|_| is_split)}),
            Tool::Build => {
                let (fragment, glue) = (detail("beside_fragment").filter(|_| is_split), self.sticks && !is_split);
                let glue = glue.then_some(self.grade);
                json!({"cmd": "block_set", "at": at, "material": self.material, "fragment": fragment, "glue": glue})
            }
            Tool::Glue => json!({"cmd": "block_glue", "at": at, "grade": self.grade}),
            Tool::Split => json!({"cmd": "block_split", "at": at}),
            Tool::Join => json!({"cmd": "block_join", "at": at}),
            Tool::Coat => {
                let color = (self.coating == "paint").then_some(self.paint);
                json!({"cmd": "block_coat", "at": at, "face": detail("face"), "coating": self.coating, "color": color})
            }
        }
    }

    /// `refusal` is why the last click did nothing.
    pub fn show(&mut self, ui: &mut Ui, refusal: Option<&str>) {
        Panel::bottom("tools").show(ui, |ui| {
            ui.add_space(4.0);
            ui.horizontal_wrapped(|ui| {
                (1..)
                    .zip(TOOLS)
                    .for_each(|(key, it)| _ = ui.selectable_value(&mut self.tool, it, format!("{key} {it:?}")));
                ui.separator();
                self.options(ui);
            });
            refusal.map(|cause| ui.colored_label(Color32::LIGHT_RED, cause)).unwrap_or_else(|| ui.label(HELP));
        });
    }

    fn options(&mut self, ui: &mut Ui) {
        match self.tool {
            Tool::Dig => _ = ui.checkbox(&mut self.scoops, "by the bucket"),
            Tool::Build => {
                MATERIALS.into_iter().for_each(|it| _ = ui.selectable_value(&mut self.material, it, it));
                ui.checkbox(&mut self.sticks, "with glue");
            }
            Tool::Coat => {
                COATINGS.into_iter().for_each(|it| _ = ui.selectable_value(&mut self.coating, it, it));
                ui.color_edit_button_rgb(&mut self.paint);
            }
            _ => {}
        }
        if self.tool == Tool::Glue || self.tool == Tool::Build && self.sticks {
            ui.label("A joint holds");
            (0..).zip(HOLDS).for_each(|(grade, it)| _ = ui.selectable_value(&mut self.grade, grade, it.to_string()));
        }
    }
}
