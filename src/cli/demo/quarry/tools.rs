//! The quarry's tools: the command that each makes of a click, and the toolbar that selects one.

use super::NODE;
use egui::{Color32, Panel, Ui};
use glam::DVec3;
use vizir::{
    Command, Hit, HitDetails,
    command::{BlockCoat, BlockGlue, BlockHit, BlockJoin, BlockRemove, BlockSet, BlockSplit},
};
use vizir_formats::region::{
    COATINGS, GLUE_STRENGTHS,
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

/// The tools, in the order of their number keys.
pub const TOOLS: [Tool; 6] = [Tool::Dig, Tool::Build, Tool::Glue, Tool::Split, Tool::Join, Tool::Coat];

const MATERIALS: [&str; 4] = ["stone", "sand", "clay", "glass"];

const HELP: &str =
    "Left button: use the tool.  Right button: look around.  W A S D Q E: fly.  Wheel: speed.  Esc: quit.";

pub struct Toolbar {
    pub tool: Tool,
    material: &'static str,
    coating: &'static str,
    paint_color: [f32; 3],
    grade: u8,
    glues_new_blocks: bool,
    /// Whether digging also removes the surrounding blocks, as an excavator's bucket does.
    digs_by_bucket: bool,
}

fn block_hit(hit: &Hit) -> Option<&BlockHit> {
    if let Some(HitDetails::Block(block)) = &hit.details { Some(block) } else { None }
}

impl Toolbar {
    pub fn new() -> Self {
        Self {
            tool: Tool::Dig,
            material: "clay",
            coating: "paint",
            paint_color: [0.6, 0.03, 0.02],
            grade: 2,
            glues_new_blocks: false,
            digs_by_bucket: false,
        }
    }

    /// Returns the cell that a click on `hit` would act on. A hit that is not on a block is on the ground plane.
    pub fn target(&self, hit: &Hit) -> Option<Cell> {
        let Some(block) = block_hit(hit) else {
            let point = lattice::space_from_lattice(1.0).inverse() * DVec3::from(hit.position);
            return (self.tool == Tool::Build).then(|| lattice::locate(point.with_z(1e-3)).0);
        };
        let address = if self.tool == Tool::Build { block.beside } else { block.block };
        Some(Cell { knot: address.knot.into(), kind: address.kind? })
    }

    /// Returns the command for a click. `is_split` says whether the target consists of loose fragments.
    pub fn command(&self, hit: &Hit, target: Cell, is_split: bool) -> Command {
        let block = block_hit(hit);
        match self.tool {
            Tool::Dig if self.digs_by_bucket => {
                let low = (target.knot - 1).with_z((target.knot.z - 1).max(0));
                let high = (target.knot + 1).with_z(target.knot.z);
                BlockRemove::new(NODE, low.to_array()).to(high.to_array()).into()
            }
            Tool::Dig => {
                let mut remove = BlockRemove::new(NODE, target);
                remove.fragment = block.map(|block| block.fragment).filter(|_| is_split);
                remove.into()
            }
            Tool::Build => {
                let mut set = BlockSet::new(NODE, target, self.material);
                set.fragment = block.map(|block| block.beside_fragment).filter(|_| is_split);
                set.glue = (self.glues_new_blocks && !is_split).then_some(self.grade);
                set.into()
            }
            Tool::Glue => BlockGlue::new(NODE, target, self.grade).into(),
            Tool::Split => BlockSplit::new(NODE, target).into(),
            Tool::Join => BlockJoin::new(NODE, target).into(),
            Tool::Coat => {
                let mut coat = BlockCoat::new(NODE, target, self.coating);
                coat.face = block.and_then(|block| block.face);
                coat.color = (self.coating == "paint").then(|| self.paint_color.map(f64::from));
                coat.into()
            }
        }
    }

    /// Draws the toolbar. `error` is why the last click failed, if it did.
    pub fn show(&mut self, ui: &mut Ui, error: Option<&str>) {
        Panel::bottom("tools").show(ui, |ui| {
            ui.add_space(4.0);
            ui.horizontal_wrapped(|ui| {
                for (key, it) in (1..).zip(TOOLS) {
                    ui.selectable_value(&mut self.tool, it, format!("{key} {it:?}"));
                }
                ui.separator();
                self.options(ui);
            });
            error.map(|cause| ui.colored_label(Color32::LIGHT_RED, cause)).unwrap_or_else(|| ui.label(HELP));
        });
    }

    fn options(&mut self, ui: &mut Ui) {
        match self.tool {
            Tool::Dig => {
                ui.checkbox(&mut self.digs_by_bucket, "by the bucket");
            }
            Tool::Build => {
                for it in MATERIALS {
                    ui.selectable_value(&mut self.material, it, it);
                }
                ui.checkbox(&mut self.glues_new_blocks, "with glue");
            }
            Tool::Coat => {
                for it in COATINGS {
                    ui.selectable_value(&mut self.coating, it, it);
                }
                ui.color_edit_button_rgb(&mut self.paint_color);
            }
            _ => {}
        }
        if self.tool == Tool::Glue || self.tool == Tool::Build && self.glues_new_blocks {
            ui.label("A joint holds");
            for (grade, it) in (0..).zip(GLUE_STRENGTHS) {
                ui.selectable_value(&mut self.grade, grade, it.to_string());
            }
        }
    }
}
