//! Rewrites valid GLSL that naga rejects or miscompiles.

use super::tokens::{self, TokenTree};
use rustc_hash::FxHashSet;

const ASSIGNMENTS: [&str; 13] = ["=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "^=", "|=", "++", "--"];

pub fn apply(trees: &mut Vec<TokenTree>) {
    let mut matrices = FxHashSet::default();
    tokens::each_list(trees, &mut |list| matrices.extend(declared_matrices(list)));
    tokens::each_list(trees, &mut |list| {
        size_arrays(list);
        simplify_stores(list);
        make_small_matrices(list);
        store_in_columns(list, &matrices);
        short_circuit(list);
    });
}

fn assigns(tree: &TokenTree) -> bool {
    ASSIGNMENTS.contains(&&*tree.text)
}

/// Fills in the array sizes of `float a[] = float[](1.0, 2.0)`.
fn size_arrays(list: &mut [TokenTree]) {
    for at in 1..list.len() {
        let is_constructor = list[at].is("(") && list[at - 1].is("[");
        if !(is_constructor || list[at].is("{") && list[at - 1].is("=")) {
            continue;
        }
        let count = list[at].like(list[at].arguments().filter(|it| !it.is_empty()).count().to_string());
        let declaration =
            list[..at].iter_mut().rev().take_while(|tree| !tree.is(";") && !tree.is(",") && !tree.is("{"));
        declaration
            .filter(|tree| tree.is("[") && tree.inner.is_empty())
            .for_each(|size| size.inner.push(count.clone()));
    }
}

/// Returns the components that a swizzle such as `xzy` names.
fn swizzle(tree: &TokenTree) -> Option<Vec<usize>> {
    let components = |set: &str| tree.text.chars().map(|letter| set.find(letter)).collect::<Option<Vec<usize>>>();
    ["xyzw", "rgba", "stpq"].into_iter().find_map(components).filter(|components| (1..=4).contains(&components.len()))
}

/// Joins the swizzles of `v.xyz.y = …`.
fn simplify_stores(list: &mut Vec<TokenTree>) {
    let mut at = 0;
    while at + 4 < list.len() {
        if let [dot, first, second_dot, second, sign] = &list[at..at + 5]
            && dot.is(".")
            && second_dot.is(".")
            && assigns(sign)
            && let Some((outer, inner)) = swizzle(first).filter(|outer| outer.len() > 1).zip(swizzle(second))
            && let Some(joined) =
                inner.iter().map(|&it| outer.get(it).map(|&it| &"xyzw"[it..=it])).collect::<Option<String>>()
        {
            list[at + 1].text = joined;
            list.drain(at + 2..at + 4);
        }
        at += 1;
    }
}

/// naga cannot make a `mat2` of a `vec4`, so one that is made of a single variable or call goes through `engine.glsl`.
fn make_small_matrices(list: &mut [TokenTree]) {
    for at in 1..list.len() {
        let is_single = list[at].is("(")
            && list[at].arguments().count() == 1
            && list[at].inner.first().is_some_and(TokenTree::is_name);
        let is_constant = || list[..at].iter().rev().take_while(|tree| !tree.is(";")).any(|tree| tree.is("const"));
        if list[at - 1].is("mat2") && is_single && !is_constant() {
            list[at - 1].text = "vz_mat2".into();
        }
    }
}

/// Returns the names that a list declares as matrices.
fn declared_matrices(list: &[TokenTree]) -> Vec<String> {
    let is_type =
        |tree: &TokenTree| tree.text.strip_prefix("mat").is_some_and(|shape| shape.starts_with(['2', '3', '4']));
    let mut names = Vec::new();
    let mut is_within = false;
    for (at, tree) in list.iter().enumerate().skip(1) {
        let is_named = tree.is_name() && list.get(at + 1).is_none_or(|next| !next.is_name() && !next.is("("));
        let follows = is_type(&list[at - 1]) || is_within && list[at - 1].is(",");
        is_within =
            if tree.is(";") || list[at - 1].is(",") && !is_named { false } else { is_within || follows && is_named };
        names.extend((follows && is_named).then(|| tree.text.clone()));
    }
    names
}

/// Turns `m[1].x = …` into `m[1][0] = …`, and `m[1].xy = …;` into a block that stores each component.
fn store_in_columns(list: &mut Vec<TokenTree>, matrices: &FxHashSet<String>) {
    for at in (2..list.len()).rev() {
        let is_matrix = || list[..at].iter().rfind(|tree| !tree.is("[")).is_some_and(|it| matrices.contains(&it.text));
        let is_store = list.get(at + 2).is_some_and(assigns) && list[at].is(".") && list[at - 1].is("[") && is_matrix();
        let Some(components) = is_store.then(|| swizzle(&list[at + 1])).flatten() else { continue };
        if let [only] = components[..] {
            list.splice(at..at + 2, [list[at].like(format!("[{only}]"))]);
            continue;
        }
        let Some(end) = list[at..].iter().position(|tree| tree.is(";")).map(|length| at + length) else { continue };
        let is_part = |index: usize| {
            list[index].is("[") || list[index].is(".") || list[index + 1].is("[") || list[index + 1].is(".")
        };
        let start = (0..at).rev().take_while(|&index| is_part(index)).last().unwrap_or(at);
        let column = tokens::text(&list[start..at]);
        let letters = &list[at + 1].text;
        let change = tokens::text(&list[at + 2..=end]);
        let stores = components.iter().enumerate().map(|(from, to)| format!("{column}[{to}] = vz_part[{from}];"));
        let block = format!(
            "vec{} vz_part = {column}.{letters}; vz_part {change} {}",
            components.len(),
            stores.collect::<String>()
        );
        list.splice(start..=end, [TokenTree { inner: vec![list[at].like(block)], ..list[at].like("{") }]);
    }
}

/// naga evaluates both sides of `&&` and `||`, but only the chosen side of `?:`. That matters where a right side
/// has side effects, so those are rewritten.
fn short_circuit(list: &mut Vec<TokenTree>) {
    if !list.iter().any(|tree| tree.is("&&") || tree.is("||")) {
        return;
    }
    let mut done = Vec::<TokenTree>::new();
    let mut run = Vec::new();
    let mut is_constant = false;
    for tree in std::mem::take(list) {
        let is_header =
            run.is_empty() && tree.is("(") && done.last().is_some_and(|it| matches!(&*it.text, "if" | "for" | "while"));
        let is_sign = assigns(&tree) && !tree.is("++") && !tree.is("--");
        let is_keyword =
            matches!(&*tree.text, "," | ";" | "?" | ":" | "{" | "return" | "else" | "do" | "if" | "for" | "while");
        is_constant |= tree.is("const");
        if is_header || is_sign || is_keyword {
            done.extend(if is_constant { std::mem::take(&mut run) } else { lazy(std::mem::take(&mut run)) });
            is_constant &= !tree.is(";");
            done.push(tree);
        } else {
            run.push(tree);
        }
    }
    done.extend(lazy(run));
    *list = done;
}

/// Rewrites an expression that has no operator looser than `||`.
fn lazy(run: Vec<TokenTree>) -> Vec<TokenTree> {
    fn has_side_effects(trees: &[TokenTree]) -> bool {
        trees.windows(2).any(|pair| pair[0].is_name() && pair[1].is("("))
            || trees.iter().any(|it| assigns(it) || has_side_effects(&it.inner))
    }
    let loosest = ["||", "^^", "&&"].into_iter().find(|&sign| run.iter().any(|tree| tree.is(sign)));
    let Some(sign) = loosest.filter(|_| has_side_effects(&run)) else { return run };
    let mut operands = run.split(|tree| tree.is(sign)).map(|operand| run[0].around(lazy(operand.to_vec())));
    let word = |text| run[0].like(text);
    let first = operands.next().into_iter().collect();
    operands.fold(first, |mut left: Vec<TokenTree>, right| {
        left.extend(match sign {
            "||" => vec![word("? true :"), right],
            "&&" => vec![word("?"), right, word(": false")],
            _ => vec![word(sign), right],
        });
        vec![run[0].around(left)]
    })
}
