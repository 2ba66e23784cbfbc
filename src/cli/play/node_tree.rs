//! The tree of nodes in the side panel. Its work for a picture follows the rows that are in sight, and not the scene.

use egui::{Button, RichText, ScrollArea, Sense, TextEdit, Ui, collapsing_header::paint_default_icon, vec2};
use std::collections::HashMap;
use vizir::{Handle, Scene};

/// A node with more children than this lists them in ranges of so many, and a search finds no more.
const RANGE: usize = 1000;

/// In points.
const ROW_HEIGHT: f32 = 20.0;
const INDENT: f32 = 10.0;

/// A node, or a range of its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Branch {
    node: Handle,
    /// The index of the range's first child.
    range: Option<usize>,
}

struct Row {
    branch: Branch,
    depth: usize,
    /// For a range, how many children it has.
    count: usize,
}

/// What the user has asked of a node.
pub enum TreeAction {
    Select(Handle),
    Frame(Handle),
    ToggleHidden(Handle),
}

#[derive(Default)]
pub struct NodeTree {
    /// Each with its node's path, by which it stays open through a reload.
    open: HashMap<Branch, String>,
    search: String,
    /// `None` once they are out of date.
    rows: Option<Vec<Row>>,
    /// The selection as of the last picture. Another one is brought into sight.
    selected: Option<Handle>,
}

fn contains_ignoring_case(name: &str, lower_case: &str) -> bool {
    name.len() >= lower_case.len() && name.to_lowercase().contains(lower_case)
}

impl NodeTree {
    /// Has the nodes listed anew.
    pub fn invalidate(&mut self) {
        self.rows = None;
    }

    fn list(&mut self, scene: &Scene) -> Vec<Row> {
        let mut rows = Vec::new();
        let find_again = |(branch, path): (Branch, String)| {
            let node = if scene.outline(branch.node).is_ok() { branch.node } else { scene.node(&path).ok()? };
            Some((Branch { node, ..branch }, path))
        };
        self.open = self.open.drain().filter_map(find_again).collect();
        match self.search.trim().to_lowercase() {
            search if search.is_empty() => self.list_children(scene, scene.root(), 0, &mut rows),
            search => {
                let mut pending = vec![scene.root()];
                while let Some(node) = pending.pop().filter(|_| rows.len() < RANGE) {
                    if scene.outline(node).is_ok_and(|outline| contains_ignoring_case(outline.name, &search)) {
                        rows.push(Row { branch: Branch { node, range: None }, depth: 0, count: 0 });
                    }
                    pending.extend(scene.children(node).into_iter().flatten().rev());
                }
            }
        }
        rows
    }

    fn list_children(&self, scene: &Scene, parent: Handle, depth: usize, rows: &mut Vec<Row>) {
        let children = Vec::from_iter(scene.children(parent).into_iter().flatten());
        let has_ranges = children.len() > RANGE;
        for (index, range) in children.chunks(RANGE).enumerate() {
            if has_ranges {
                let branch = Branch { node: parent, range: Some(index * RANGE) };
                rows.push(Row { branch, depth, count: range.len() });
                if !self.open.contains_key(&branch) {
                    continue;
                }
            }
            let depth = depth + usize::from(has_ranges);
            for &node in range {
                let branch = Branch { node, range: None };
                rows.push(Row { branch, depth, count: 0 });
                if self.open.contains_key(&branch) {
                    self.list_children(scene, node, depth + 1, rows);
                }
            }
        }
    }

    fn open_branch(&mut self, scene: &Scene, branch: Branch) {
        self.open.extend(scene.path(branch.node).map(|path| (branch, path)));
    }

    /// Opens the branches that lead to a node.
    fn open_path(&mut self, scene: &Scene, mut node: Handle) {
        while let Some(parent) = scene.outline(node).ok().and_then(|outline| outline.parent) {
            let index = scene.children(parent).into_iter().flatten().position(|child| child == node).unwrap_or(0);
            for range in [None, Some(index / RANGE * RANGE)] {
                self.open_branch(scene, Branch { node: parent, range });
            }
            node = parent;
        }
        self.invalidate();
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &Scene, selected: Option<Handle>) -> Option<TreeAction> {
        let hint = format!("find among {} nodes", scene.node_count());
        if ui.add(TextEdit::singleline(&mut self.search).hint_text(hint).desired_width(f32::INFINITY)).changed() {
            self.invalidate();
        }
        let revealed = selected.filter(|_| selected != self.selected);
        self.selected = selected;
        revealed.into_iter().for_each(|node| self.open_path(scene, node));
        let rows = self.rows.take().unwrap_or_else(|| self.list(scene));
        match rows.len() {
            _ if self.search.trim().is_empty() => {}
            0 => _ = ui.weak("No name contains that."),
            RANGE => _ = ui.weak(format!("The first {RANGE}:")),
            _ => {}
        }

        ui.spacing_mut().item_spacing = vec2(2.0, 0.0);
        let mut area = ScrollArea::both().auto_shrink(false);
        if let Some(index) =
            revealed.and_then(|node| rows.iter().position(|row| row.branch == Branch { node, range: None }))
        {
            area =
                area.vertical_scroll_offset(((index as f32 + 0.5) * ROW_HEIGHT - ui.available_height() / 2.0).max(0.0));
        }
        let mut action = None;
        let mut is_current = true;
        area.show_rows(ui, ROW_HEIGHT, rows.len(), |ui, in_sight| {
            for row in &rows[in_sight] {
                ui.push_id(row.branch, |ui| {
                    ui.horizontal(|ui| is_current &= self.show_row(ui, scene, row, &mut action));
                });
            }
        });
        self.rows = is_current.then_some(rows);
        if !is_current {
            ui.ctx().request_repaint();
        }
        // A row that is clicked is in sight already.
        if let Some(TreeAction::Select(node) | TreeAction::Frame(node)) = action {
            self.selected = Some(node);
        }
        action
    }

    /// Returns false if the rows must be listed anew.
    fn show_row(&mut self, ui: &mut Ui, scene: &Scene, row: &Row, action: &mut Option<TreeAction>) -> bool {
        let Row { branch: branch @ Branch { node, range }, depth, count } = *row;
        let Ok(outline) = scene.outline(node) else { return false };
        ui.add_space(INDENT * depth as f32);
        let (_, arrow) = ui.allocate_exact_size(vec2(14.0, ROW_HEIGHT), Sense::click());
        let mut toggles = false;
        if outline.has_children && self.search.trim().is_empty() {
            let mut icon = arrow.clone();
            icon.rect = egui::Rect::from_center_size(arrow.rect.center(), vec2(10.0, 10.0));
            paint_default_icon(ui, self.open.contains_key(&branch).into(), &icon);
            toggles = arrow.clicked();
        }
        if let Some(first) = range {
            toggles |= ui.add(Button::selectable(false, format!("{} to {}", first + 1, first + count))).clicked();
        } else {
            if ui.checkbox(&mut !outline.is_concealed, "").on_hover_text("Show or hide").changed() {
                *action = Some(TreeAction::ToggleHidden(node));
            }
            let text = if outline.name.is_empty() {
                RichText::new(outline.node_type).italics()
            } else {
                RichText::new(outline.name)
            };
            let text = if outline.is_shown { text } else { text.weak() };
            let label = ui.add(Button::selectable(self.selected == Some(node), text)).on_hover_text(outline.node_type);
            if label.double_clicked() {
                *action = Some(TreeAction::Frame(node));
            } else if label.clicked() {
                *action = Some(TreeAction::Select(node));
            }
        }
        if toggles && self.open.remove(&branch).is_none() {
            self.open_branch(scene, branch);
        }
        !toggles
    }
}
