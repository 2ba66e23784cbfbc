// Writes changed elements into a table, with a thread for each word.

struct Changes {
    count: u32,
    element_words: u32,
    // The index of each element, and then the elements.
    words: array<u32>,
}

@group(0) @binding(0) var<storage> changes: Changes;
@group(0) @binding(1) var<storage, read_write> table: array<u32>;

@compute @workgroup_size(64)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    let element = id.x / changes.element_words;
    if element < changes.count {
        let start = changes.words[element] * changes.element_words;
        table[start + id.x % changes.element_words] = changes.words[changes.count + id.x];
    }
}
