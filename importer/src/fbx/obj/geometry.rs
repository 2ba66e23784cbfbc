//! Checks an OBJ file line by line, and writes it out again in the one form that ufbx reads without loss.
//!
//! ufbx passes over damage in a face, keeps no smoothing group's number, and makes a new mesh whenever a group is named. So
//! the vertices come first, each on its own line of the file, and then the faces of each group, with absolute indices.

use super::statements::{Statement, as_one_word, statements};
use crate::{
    fbx::{
        context::Exporter,
        material::DEFAULT_NAME,
        names::{OBJECT_SEPARATOR, object_of},
    },
    limits, names,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::Write;
use vizir_formats::{Result, SourceLocation, WarningKind, Warnings, text::number};

/// The keywords of positions, UVs and normals, in the order of a corner's indices.
const VERTEX_KEYWORDS: [&str; 3] = ["v", "vt", "vn"];
/// Statements that only a renderer of their time would act on.
const DISPLAY_KEYWORDS: &[&str] =
    &["bevel", "c_interp", "d_interp", "lod", "maplib", "mg", "shadow_obj", "trace_obj", "usemap"];
/// How much of the comments is kept, to tell the exporter by.
const COMMENT_BYTES: usize = 1000;

pub struct ObjText {
    pub text: String,
    /// For each mesh, the smoothing group of each face. It is empty if the file has no `s` statement.
    pub smoothing_groups: Vec<Vec<u32>>,
    /// What each `mtllib` statement names.
    pub libraries: Vec<Mention>,
    /// The first `usemtl` statement of each material.
    pub materials: Vec<Mention>,
    /// The first comments.
    pub comments: String,
}

pub struct Mention {
    pub place: SourceLocation,
    pub name: String,
}

/// The faces that have one object and one group.
#[derive(Default)]
struct Group {
    /// The index of its object's first group.
    object: usize,
    name: String,
    text: String,
    /// That of its last face.
    material: String,
    smoothing_groups: Vec<u32>,
}

struct Rewriter<'a> {
    file: &'a SourceLocation,
    warnings: &'a mut Warnings,
    output: ObjText,
    /// The line that the output has reached.
    line: u32,
    /// How many there are of each of [`VERTEX_KEYWORDS`], in all and so far.
    totals: [i64; 3],
    counts: [i64; 3],
    /// Some scanners write the colours that follow positions from 0 to 255.
    has_byte_colors: bool,
    groups: Vec<Group>,
    group_indices: FxHashMap<String, usize>,
    object_indices: FxHashMap<String, usize>,
    /// The index of the group that the next face joins, once that is known.
    current: Option<usize>,
    object: String,
    group: String,
    material: String,
    material_names: FxHashSet<String>,
    smoothing_group: Option<u32>,
}

fn is_colored(statement: &Statement) -> bool {
    statement.keyword() == "v" && statement.words().nth(5).is_some()
}

pub fn rewrite(file: &SourceLocation, text: &str, warnings: &mut Warnings) -> Result<ObjText> {
    let mut totals = [0; 3];
    let mut has_byte_colors = false;
    for statement in statements(text) {
        let Some(kind) = VERTEX_KEYWORDS.iter().position(|&it| it == statement.keyword()) else { continue };
        totals[kind] += 1;
        has_byte_colors |=
            is_colored(&statement) && statement.words().skip(3).filter_map(number).any(|channel| channel >= 2.0);
    }
    let output = ObjText {
        text: String::with_capacity(text.len()),
        smoothing_groups: Vec::new(),
        libraries: Vec::new(),
        materials: Vec::new(),
        comments: String::new(),
    };
    let mut rewriter = Rewriter {
        file,
        warnings,
        output,
        line: 1,
        totals,
        has_byte_colors,
        counts: [0; 3],
        groups: Vec::new(),
        group_indices: FxHashMap::default(),
        object_indices: FxHashMap::default(),
        current: None,
        object: String::new(),
        group: String::new(),
        material: DEFAULT_NAME.into(),
        material_names: FxHashSet::default(),
        smoothing_group: None,
    };
    let mut last_line = 1;
    for statement in statements(text) {
        rewriter.add(&statement)?;
        last_line = statement.line;
    }
    let Rewriter { mut output, mut groups, smoothing_group, .. } = rewriter;
    if groups.is_empty() {
        return Err(file
            .at(last_line)
            .error("the file has no faces or lines: it is cut off, or holds only points or curves"));
    }
    groups.sort_by_key(|group| group.object);
    // In an object that has groups, the faces outside them become one more.
    for object in groups.chunk_by_mut(|a, b| a.object == b.object) {
        let object_name = object.iter().find_map(|group| object_of(&group.name)).map(String::from);
        for Group { name, text, smoothing_groups, .. } in object {
            output.text.push_str("\ng ");
            if let Some(object_name) = object_name.as_ref().filter(|_| object_of(name).is_none()) {
                _ = write!(output.text, "{object_name}{OBJECT_SEPARATOR}");
            }
            output.text.extend([std::mem::take(name), std::mem::take(text)]);
            output.smoothing_groups.extend(smoothing_group.map(|_| std::mem::take(smoothing_groups)));
        }
    }
    output.text.push('\n');
    Ok(output)
}

impl Rewriter<'_> {
    fn add(&mut self, statement: &Statement) -> Result<()> {
        let place = || self.file.at(statement.line);
        if let Some(comment) = statement.comment() {
            // ZBrush keeps its vertex colours in comments.
            if comment.starts_with("MRGB ") {
                self.start_line(statement.line);
                self.output.text.extend(["#", comment]);
            } else if self.output.comments.len() < COMMENT_BYTES {
                self.output.comments.push_str(&names::abridged(comment));
            }
            return Ok(());
        }
        match statement.keyword() {
            "v" => self.add_vertex(statement, 0)?,
            "vt" => self.add_vertex(statement, 1)?,
            "vn" => self.add_vertex(statement, 2)?,
            "f" | "fo" | "l" => self.add_element(statement)?,
            "o" => (self.object, self.group, self.current) = (self.name(statement)?, String::new(), None),
            // ZBrush's groups are patches of one surface.
            "g" if Exporter::named_in(&self.output.comments) == Exporter::ZBrush => {}
            "g" => (self.group, self.current) = (self.name(statement)?, None),
            "s" => {
                let word = statement.words().next().unwrap_or("off");
                self.smoothing_group = Some(word.parse().unwrap_or(u32::from(word != "off")));
            }
            "usemtl" => {
                let name = self.name(statement)?;
                // Blender writes the last two for a face with no material.
                let is_none = matches!(name.as_str(), "" | "(null)" | "None");
                if !is_none && self.material_names.insert(name.clone()) {
                    self.output.materials.push(Mention { place: place(), name: name.clone() });
                }
                self.material = if name.is_empty() { DEFAULT_NAME.into() } else { name };
            }
            "mtllib" => self.output.libraries.push(Mention { place: place(), name: statement.name().into() }),
            "p" => self.warnings.add(WarningKind::Geometry, &place(), "points are left out"),
            keyword if DISPLAY_KEYWORDS.contains(&keyword) => {}
            keyword
                if keyword.starts_with(char::is_alphabetic)
                    && keyword.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_') =>
            {
                let cause = format!("the statement \"{}\" is left out", names::abridged(keyword));
                self.warnings.add(WarningKind::Unsupported, &place(), cause);
            }
            _ => return Err(place().error("the file is damaged: this line is no OBJ statement")),
        }
        Ok(())
    }

    fn name(&mut self, statement: &Statement) -> Result<String> {
        if statement.name().len() > limits::NAME_BYTES {
            let cause = format!("the name is past the limit of {} bytes", limits::NAME_BYTES);
            return Err(self.file.at(statement.line).limit_error(cause));
        }
        Ok(as_one_word(statement.name()))
    }

    fn start_line(&mut self, line: u32) {
        self.output.text.extend((self.line..line).map(|_| '\n'));
        self.line = line;
    }

    /// `kind` is an index into [`VERTEX_KEYWORDS`].
    fn add_vertex(&mut self, statement: &Statement, kind: usize) -> Result<()> {
        self.start_line(statement.line);
        let (keyword, text) = (VERTEX_KEYWORDS[kind], &mut self.output.text);
        text.push_str(keyword);
        let mut count = 0;
        let has_byte_color = self.has_byte_colors && is_colored(statement);
        for word in statement.words() {
            let is_plain = word.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b'.' | b'-'));
            let divisor = if has_byte_color && count >= 3 { 255.0 } else { 1.0 };
            if is_plain && divisor == 1.0 && word.ends_with(|last: char| last.is_ascii_digit()) {
                text.extend([" ", word]);
            } else {
                // Old compilers print what is no number as `1.#QNAN` and the like.
                let value = number(word.trim_end_matches(',')).or(word.contains(".#").then_some(f64::NAN));
                let not_a_number =
                    || self.file.at(statement.line).error(format!("\"{}\" is not a number", names::abridged(word)));
                _ = write!(text, " {:e}", value.ok_or_else(not_a_number)? / divisor);
            }
            count += 1;
        }
        match (keyword, count) {
            ("vt", 1) => text.push_str(" 0"),
            ("vt", 2..) | (_, 3..) => {}
            _ => {
                return Err(self
                    .file
                    .at(statement.line)
                    .error(format!("the \"{keyword}\" statement has too few numbers")));
            }
        }
        self.counts[kind] += 1;
        Ok(())
    }

    /// Adds a face or a line.
    fn add_element(&mut self, statement: &Statement) -> Result<()> {
        let is_line = statement.keyword() == "l";
        let corner_count = statement.words().count();
        let form = |word: &str| (word.matches('/').count(), word.ends_with('/'));
        let is_short = corner_count < if is_line { 2 } else { 3 };
        if statement.is_unfinished
            && (is_short || statement.words().next().map(form) != statement.words().last().map(form))
        {
            return Err(self.file.at(statement.line).error("the file is cut off within this line"));
        }
        if is_short {
            self.warnings.add(
                WarningKind::Geometry,
                &self.file.at(statement.line),
                "a face or line with too few corners is left out",
            );
            return Ok(());
        }
        let index = self.current_group(statement)?;
        let mut text = std::mem::take(&mut self.groups[index].text);
        if self.groups[index].material != self.material {
            self.groups[index].material.clone_from(&self.material);
            text.extend(["\nusemtl ", &self.material]);
        }
        text.push_str(if is_line { "\nl" } else { "\nf" });
        for word in statement.words() {
            text.push(' ');
            self.add_corner(word, statement.line, &mut text)?;
        }
        let group = &mut self.groups[index];
        group.text = text;
        let face_count = if is_line { corner_count - 1 } else { 1 };
        group.smoothing_groups.extend(std::iter::repeat_n(self.smoothing_group.unwrap_or(0), face_count));
        Ok(())
    }

    fn add_corner(&mut self, corner: &str, line: u32, text: &mut String) -> Result<()> {
        let place = || self.file.at(line);
        let damaged = || place().error(format!("\"{}\" is not a corner, such as 7 or 7/2/5", names::abridged(corner)));
        for (kind, word) in corner.split('/').enumerate() {
            let &total = self.totals.get(kind).ok_or_else(damaged)?;
            text.extend((kind > 0).then_some('/'));
            if kind > 0 && matches!(word, "" | "0") {
                continue;
            }
            let stated: i64 = word.parse().map_err(|_| damaged())?;
            // A negative index counts back from the last vertex so far.
            let index = if stated < 0 { self.counts[kind] + 1 + stated } else { stated };
            if !(1..=total).contains(&index) {
                let cause =
                    format!("index {stated} is outside the file's {total} \"{}\" statements", VERTEX_KEYWORDS[kind]);
                if kind == 0 {
                    return Err(place().error(cause));
                }
                // Some exporters write every index, even with nothing for it to mean.
                if total > 0 {
                    self.warnings.add(WarningKind::Geometry, &place(), format!("{cause}, and is left out"));
                }
            } else if stated > 0 {
                text.push_str(word);
            } else {
                _ = write!(text, "{index}");
            }
        }
        Ok(())
    }

    fn current_group(&mut self, statement: &Statement) -> Result<usize> {
        if let Some(index) = self.current {
            return Ok(index);
        }
        let name = match (self.object.as_str(), self.group.as_str()) {
            (name, "" | DEFAULT_NAME) if !name.is_empty() => name.into(),
            ("", name) => name.into(),
            (object, group) if object == group => object.into(),
            (object, group) => format!("{object}{OBJECT_SEPARATOR}{group}"),
        };
        let next = self.groups.len();
        if next as u64 == limits::NODES / 2 {
            return Err(self
                .file
                .at(statement.line)
                .limit_error(format!("the scene is past the limit of {} nodes", limits::NODES)));
        }
        let index = *self.group_indices.entry(name).or_insert_with_key(|name| {
            let object = *self.object_indices.entry(self.object.clone()).or_insert(next);
            self.groups.push(Group { object, name: name.clone(), ..Group::default() });
            next
        });
        Ok(*self.current.insert(index))
    }
}
