//! The commands for ropes, panels, labels and shapes.

use crate::{
    command::{Add, Set, SetLabel, SetPanel, SetRope, SetShape},
    engine::{state::State, unit},
    scene::{graph::NodeId, rigging::Tie},
};
use std::collections::BTreeSet;
use vizir_formats::{
    Error, ErrorKind, Result, listing,
    scene::{
        Kind, Label, Shape,
        rope::LENGTHS,
        shape::{Form, ShapeFields},
    },
    within,
};

pub fn rope(state: &mut State, set: &SetRope) -> Result<()> {
    let id = state.find_kind(&set.node, "a rope", |kind| matches!(kind, Kind::Rope(_)))?;
    set.length.map(|length| within("length", length, LENGTHS)).transpose()?;
    let graph = &mut state.scene.world.graph;
    let Kind::Rope(rope) = &graph[id].kind else { return Ok(()) };
    let mut ties = Vec::new();
    for (field, name, anchor) in [("from", &set.from, 0), ("to", &set.to, rope.anchors.len() - 1)] {
        if let Some(name) = name {
            let node = graph.find_rope_end(name, id).map_err(|error| error.context(field))?;
            ties.push(Tie { rope: graph[id].serial, anchor, node: graph[node].serial });
        }
    }
    ties.iter().for_each(|tie| graph.tie(tie));
    if let Kind::Rope(rope) = &mut graph.edit(id).kind {
        rope.length = set.length.unwrap_or(rope.length);
    }
    Ok(())
}

pub fn panel(state: &mut State, SetPanel { values, node }: &SetPanel) -> Result<()> {
    let top = node.as_ref().map(|node| state.find(node)).transpose()?;
    let graph = &mut state.scene.world.graph;
    let is_meant = |&id: &NodeId| top.is_none_or(|top| graph.lineage(id).any(|above| above == top));
    let with_panel = |id: NodeId| if let Kind::Panel(panel) = &graph[id].kind { Some((id, panel)) } else { None };
    let panels: Vec<_> = graph.of_type("Panel").filter(is_meant).filter_map(with_panel).collect();
    if panels.is_empty() {
        let holder = node.as_ref().map_or("the scene".into(), |node| format!("\"{node}\""));
        return Err(Error::new(format!("{holder} holds no panel")).with_kind(ErrorKind::NotFound));
    }
    let mut changes = Vec::new();
    for (name, value) in &values.0 {
        let showing: Vec<_> = panels.iter().filter(|(_, panel)| panel.names.contains(name)).collect();
        if showing.is_empty() {
            let names: BTreeSet<_> = panels.iter().flat_map(|(_, panel)| &panel.names).collect();
            let cause = format!("no panel shows a value \"{name}\"; there are: {}", listing(names));
            return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
        } else if value.number().is_none() && showing.iter().any(|(_, panel)| panel.number_names.contains(name)) {
            return Err(Error::new(format!("\"{name}\" is a text, and a panel needs it to be a number")));
        }
        let stale = showing.into_iter().filter(|(_, panel)| panel.values.get(name) != Some(value));
        changes.extend(stale.map(|&(id, _)| (id, name, value)));
    }
    for (id, name, value) in changes {
        if let Kind::Panel(panel) = &mut graph.edit(id).kind {
            panel.values.insert(name.clone(), value.clone());
        }
    }
    Ok(())
}

/// The node that a command adds or replaces.
struct Placement<'a> {
    /// Its XML tag.
    tag: &'static str,
    name: &'a str,
    parent: &'a Option<String>,
    position: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    observer: Option<bool>,
}

impl Placement<'_> {
    /// Returns the node to replace, if there is one.
    fn find(&self, state: &mut State) -> Result<Option<NodeId>> {
        self.rotation.map(unit).transpose()?;
        let parent = self.parent.as_ref().map(|parent| state.find(parent)).transpose()?;
        let graph = &state.scene.world.graph;
        let found = graph.children_named(parent.unwrap_or(graph.root()), self.name).min_by_key(|&id| graph[id].serial);
        match found.map(|id| graph[id].kind.tag()) {
            Some(tag) if tag != self.tag => {
                Err(Error::new(format!("\"{}\" is a <{tag}>, and only a <{}> can be replaced", self.name, self.tag)))
            }
            _ => Ok(found),
        }
    }

    /// Returns the command that adds the node from `xml`, unless it is there.
    fn missing(&self, state: &mut State, xml: String) -> Result<Option<Add>> {
        let add = Add { parent: self.parent.clone(), ..Add::new().xml(xml).name(self.name) };
        Ok(self.find(state)?.is_none().then_some(add))
    }

    /// Places the node, and returns its attributes to replace.
    fn apply<'s>(&self, state: &'s mut State) -> Result<&'s mut Kind> {
        let id = self.find(state)?.ok_or_else(|| Error::new(format!("\"{}\" could not be added", self.name)))?;
        let position = self.position.unwrap_or_default();
        state.flush_mixer();
        let set = Set::new("").position(position).rotation(self.rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]));
        state.scene.set(id, &set.observer(self.observer.unwrap_or(false)));
        state.stop_smoothing(id);
        Ok(&mut state.scene.world.graph.edit(id).kind)
    }
}

fn shape_placement(set: &SetShape) -> Placement<'_> {
    Placement {
        tag: "Shape",
        name: &set.name,
        parent: &set.parent,
        position: set.position,
        rotation: set.rotation,
        observer: set.observer,
    }
}

fn stated_shape(set: &SetShape) -> Result<Shape> {
    let SetShape { size, radius, height, thickness, color, opacity, casts_shadows, .. } = *set;
    let shape_type = set.shape_type.unwrap_or_default();
    let points = set.points.clone();
    ShapeFields { shape_type, size, radius, height, points, thickness, color, opacity, casts_shadows }.try_into()
}

/// Returns the node to add before a `shape` can run. Its XML says only which programs it needs, so only the first of each sort
/// is warmed up.
pub fn missing_shape(state: &mut State, set: &SetShape) -> Result<Option<Add>> {
    let Shape { form, opacity, casts_shadows, .. } = stated_shape(set)?;
    let form = match form {
        Form::Box { .. } => r#"type="Box""#,
        Form::Cylinder { .. } | Form::Sphere { .. } => r#"type="Cylinder""#,
        Form::Line { .. } => r#"type="Line" points="0 0 0; 0 1 0""#,
    };
    let opacity = if opacity < 1.0 { 0.5 } else { 1.0 };
    shape_placement(set)
        .missing(state, format!(r#"<Shape {form} opacity="{opacity}" castsShadows="{casts_shadows}"/>"#))
}

pub fn shape(state: &mut State, set: &SetShape) -> Result<()> {
    let shape = stated_shape(set)?;
    *shape_placement(set).apply(state)? = Kind::Shape(shape.into());
    Ok(())
}

fn label_placement(set: &SetLabel) -> Placement<'_> {
    Placement {
        tag: "Label",
        name: &set.name,
        parent: &set.parent,
        position: set.position,
        rotation: None,
        observer: set.observer,
    }
}

fn stated_label(set: &SetLabel) -> Result<Label> {
    let default = Label::default();
    let label = Label {
        text: set.text.clone(),
        height: set.height.unwrap_or(default.height),
        min_angle: set.min_angle.unwrap_or(default.min_angle),
        color: set.color.unwrap_or(default.color),
        plate: set.plate.unwrap_or(default.plate),
        on_top: set.on_top.unwrap_or(default.on_top),
        font: None,
    };
    label.checked("min_angle")
}

/// Returns the node to add before a `label` can run.
pub fn missing_label(state: &mut State, set: &SetLabel) -> Result<Option<Add>> {
    stated_label(set)?;
    label_placement(set).missing(state, r#"<Label text=""/>"#.into())
}

/// A label of a scene file keeps its font, which no command can name.
pub fn label(state: &mut State, set: &SetLabel) -> Result<()> {
    let stated = stated_label(set)?;
    if let Kind::Label(label) = label_placement(set).apply(state)? {
        **label = Label { font: label.font.take(), ..stated };
    }
    Ok(())
}
