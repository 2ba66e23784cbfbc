// The waves of a <Water> node, which `src/model/waves.rs` makes and explains. Points are in the water's own x and z, counted
// from the middle of its rings.
//
// Its rows are: the low and the high corner of its rectangle; the eye's distance, the number of wavy rings, of long waves and
// of ripples; the slope variance of the long waves, of the ripples and of what is finer; and then a row for each gust, long
// wave and ripple, with its vector, amplitude and phase.

const WAVE_TURN = 6.2831853;
const FIRST_GUST = 3u;
const FIRST_WAVE = 9u;
const RIPPLE_SHIFT = 0.6;
const MIN_GUST_GAIN = 0.2;

struct WaterVaryings {
    @builtin(position) clip: vec4f,
    // Outside its triangle, a point by the horizon could lie anywhere.
    @location(0) @interpolate(perspective, centroid) position: vec3f,
    @location(1) @interpolate(perspective, centroid) point: vec2f,
    // The water's own x and y in the world.
    @location(2) @interpolate(flat) along: vec3f,
    @location(3) @interpolate(flat) up: vec3f,
    // Its first row, and its node.
    @location(4) @interpolate(flat) numbers: vec2u,
}

// Devices give a sine its precision only within a turn.
fn phase_at(wave: vec4f, point: vec2f) -> f32 {
    let phase = dot(wave.xy, point) + wave.w;
    return phase - WAVE_TURN * round(phase / WAVE_TURN);
}

// The height of the waves that are longer than `finest`. They fade in, so that none pops up as the eye moves.
fn wave_height(first_row: u32, point: vec2f, finest: f32) -> f32 {
    let counts = rows[first_row + 1u];
    let first = first_row + FIRST_WAVE;
    var height = 0.0;
    for (var row = first; row < first + u32(counts.z + counts.w); row++) {
        let wave = rows[row];
        let share = smoothstep(1.0, 2.0, WAVE_TURN / (length(wave.xy) * finest));
        if share == 0.0 {
            break;
        }
        height += share * wave.z * cos(phase_at(wave, point));
    }
    return height;
}

// The surface within a pixel.
struct Facet {
    slope: vec2f,
    variance: f32,
}

// `footprint` has the two axes of a pixel on the water, the shorter first.
fn resolved_share(wave: vec4f, footprint: mat2x2f) -> f32 {
    let phases = wave.xy * footprint;
    return exp(-0.25 * dot(phases, phases));
}

// `variance` is that of all the rows' slopes.
fn filtered_waves(first: u32, end: u32, variance: f32, point: vec2f, footprint: mat2x2f) -> Facet {
    var sum = Facet(vec2f(0.0), variance);
    for (var row = first; row < end; row++) {
        let wave = rows[row];
        if dot(wave.xy, wave.xy) * dot(footprint[0], footprint[0]) > 20.0 {
            break;
        }
        let steepness = resolved_share(wave, footprint) * wave.z * wave.xy;
        sum.slope -= steepness * sin(phase_at(wave, point));
        sum.variance -= 0.5 * dot(steepness, steepness);
    }
    return Facet(sum.slope, max(sum.variance, 0.0));
}

fn facet_at(first_row: u32, point: vec2f, footprint: mat2x2f) -> Facet {
    var gain = 1.0;
    for (var row = first_row + FIRST_GUST; row < first_row + FIRST_WAVE; row++) {
        gain += resolved_share(rows[row], footprint) * rows[row].z * cos(phase_at(rows[row], point));
    }
    gain = max(gain, MIN_GUST_GAIN);
    let counts = vec2u(rows[first_row + 1u].zw);
    let variances = rows[first_row + 2u];
    let first_ripple = first_row + FIRST_WAVE + counts.x;
    let waves = filtered_waves(first_row + FIRST_WAVE, first_ripple, variances.x, point, footprint);
    let ripples = filtered_waves(first_ripple, first_ripple + counts.y, variances.y, point + RIPPLE_SHIFT * waves.slope, footprint);
    return Facet(waves.slope + gain * ripples.slope, waves.variance + gain * gain * ripples.variance + variances.z);
}
