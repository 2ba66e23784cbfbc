//! Holds the Rust structs that are uploaded to the layouts that naga works out from the shaders. This needs no device.

use super::{
    cull::{
        compute::{self, CullParameters, ScratchLayout},
        lod::GpuLodSelector,
    },
    device::counters::CounterValues,
    draw::frame_data::IndirectDraw,
    gpu_scene::resident::records::{BucketRecord, ClusterRecord, InstanceRecord, LodRecord},
    horde3d::frame_block::LightLoopUniforms,
    passes::{
        hi_z::pyramid::{self, HiZParameters},
        oit::a_buffer::StripParameters,
        post::parameters::PostParameters,
    },
    shader::{
        interface::{
            FrameBindings, FrameBlock, FrameUniforms, GpuInstance, GpuLight, GpuRelighting, GpuShadowLayer, GpuSky,
            GpuWeather, LightLoopRows,
        },
        internal,
    },
};
use crate::model::content::builtin;
use naga::{Module, TypeInner};
use std::mem::offset_of;

/// Each member's name and offset.
type Members = Vec<(String, usize)>;

macro_rules! members {
    ($type:ty: $($field:ident),+ $(,)?) => {
        Members::from([$((stringify!($field).into(), offset_of!($type, $field))),+])
    };
}

fn wgsl(files: &[&str]) -> Module {
    naga::front::wgsl::parse_str(&internal::source(files, 1).replace("OIT_GROUP", "0")).unwrap()
}

/// Returns the members and the size of a shader's struct.
fn layout(module: &Module, name: &str) -> (Members, usize) {
    let (_, found) = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).unwrap();
    let TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is no struct") };
    (members.iter().map(|member| (member.name.clone().unwrap(), member.offset as usize)).collect(), *span as usize)
}

fn frame_block_members() -> Members {
    let light_loop = members!(LightLoopUniforms:
        shadow_from_world, shadow_splits, light_position, light_direction, light_color, shadow_map_size, shadow_bias);
    let uniforms = members!(FrameUniforms:
        view_from_world, world_from_view, gl_clip_from_view, gl_clip_from_world, world_from_gl_clip, eye, time, size,
        depth_sign, orthographic, clip_from_world, world_from_clip, forward, light_count, ambient_up, ambient_down,
        fog_color, fog_density, fog_start, fog_slope, probe_rows, sun, light_map_runs, opened_grid,
        environment_intensity, environment_from_world, environment_cube, is_probe, reflection_probe_rows, sky,
        reflection_rows, water_above_eye, pre_exposure, weather, relighting, interior_rows);
    let shifted = |members: Members, by| members.into_iter().map(move |(name, offset)| (name, offset + by));
    shifted(light_loop, offset_of!(FrameBlock, light_loop))
        .chain(shifted(uniforms, offset_of!(FrameBlock, uniforms)))
        .collect()
}

#[test]
fn bind_group_0_is_laid_out_as_in_wgsl() {
    let engine = wgsl(&["include/engine"]);
    assert_eq!(size_of::<LightLoopUniforms>(), size_of::<LightLoopRows>());
    assert_eq!(layout(&engine, "Frame").0, frame_block_members());
    assert_eq!(layout(&engine, "Instance"), (members!(GpuInstance: world, first_row, node), size_of::<GpuInstance>()));
    let light = members!(GpuLight:
        position, radius, direction, kind, color, exponent, attenuation, cone, first_shadow, shadows, fade_start,
        reach, beam);
    assert_eq!(layout(&engine, "Light"), (light, size_of::<GpuLight>()));
    let sky = members!(GpuSky:
        stars_from_world, key_direction, is_shown, ambient, time, wind, extinction, clear_extinction, haze_extinction,
        haze_ambient, haze_depth, haze_glow, fog_extinction, cloud_shade, cloud_threshold, cloud_lit, cloud_base, ground, fog_top,
        sun_direction, rain, sun_disc, snow, moon_direction, wetness, moon_disc, snow_cover, sun_bearing, cloud_offset, star, origin_height, has_clouds, is_dark);
    assert_eq!(layout(&engine, "FrameSky"), (sky, size_of::<GpuSky>()));
    let weather = members!(GpuWeather:
        right, origin_depth, up, ripple_cycles, fall, near_origins, far_origins, pattern_origin, lod_error, centre);
    assert_eq!(layout(&engine, "FrameWeather"), (weather, size_of::<GpuWeather>()));
    let relighting =
        members!(GpuRelighting: bounce_gain, photometric_gain, even_sky_seen, even_sky_light, baked_layers);
    assert_eq!(layout(&engine, "FrameRelighting"), (relighting, size_of::<GpuRelighting>()));
    let layer = members!(GpuShadowLayer: texture_from_world, texel_metres, texel_uv, blur, has_tint, corner, side, page, lod_error);
    assert_eq!(layout(&engine, "ShadowLayer"), (layer, size_of::<GpuShadowLayer>()));
}

#[test]
fn bind_group_0_has_the_binding_numbers_of_wgsl() {
    macro_rules! by_name {
        ($($field:ident),+) => { FrameBindings { $($field: stringify!($field)),+ } };
    }
    #[rustfmt::skip]
    let names = by_name!(
        frame, instances, rows, lights, tiles, shadow_layers, shadow_maps, loop_shadow_map, shadow_sampler,
        baked_light_map, baked_probes, baked_sampler, environment_cubes, dfg_table, ibl_sampler, shadow_tints,
        sky_tables, cloud_map, sky_table_sampler, shelter_map
    );
    let engine = wgsl(&["include/engine"]);
    let globals = engine.global_variables.iter().map(|(_, global)| global);
    let declared = globals.map(|global| (global.binding.unwrap().binding, global.name.as_deref().unwrap()));
    assert_eq!(Vec::from_iter(declared), Vec::from_iter((0..).zip(names.into_array())));
}

#[test]
fn the_glsl_blocks_are_the_start_of_the_wgsl_ones() {
    let header = String::from_utf8_lossy(builtin("shaders/include/engine.glsl").unwrap()) + "void main() {}";
    let glsl = naga::front::glsl::Frontend::default().parse(&naga::ShaderStage::Vertex.into(), &header).unwrap();
    let (members, _) = layout(&glsl, "VzFrame");
    assert_eq!(members, frame_block_members()[..members.len()]);
    let (members, size) = layout(&glsl, "VzInstance");
    assert_eq!((&members[3..], size), (&members!(GpuInstance: first_row, node)[..], size_of::<GpuInstance>()));
}

#[test]
fn the_resident_scene_and_its_culling_are_laid_out_as_in_wgsl() {
    let culling = wgsl(compute::SOURCES);
    macro_rules! assert_layout {
        ($name:literal, $type:ty: $($field:ident),+) => {
            assert_eq!(layout(&culling, $name), (members!($type: $($field),+), size_of::<$type>()))
        };
    }
    assert_layout!("InstanceRecord", InstanceRecord: world, metres, node, first_row, bucket, slot, scale_and_max_lod);
    assert_layout!("ClusterRecord", ClusterRecord: metres, members, fraction, triangles, half, least_triangles);
    assert_layout!("BucketRecord", BucketRecord: centre, first_lod, half, multi_draw);
    assert_layout!("LodRecord", LodRecord:
        base_vertex, first_index, index_count, error, textured_error, first_bit, bit_count, multi_draw, first_draw);
    assert_layout!("LodSelector", GpuLodSelector: eye, tolerance, forward, corner_cosine);
    assert_eq!(layout(&culling, "Instance").1, size_of::<GpuInstance>());

    let mut parameters = members!(CullParameters:
        clip_from_world, frustum, receiver_frustum, camera_lod, light_lod, sample_offsets, origin_metres,
        receiver_distance, origin_fraction, depth_sign, size, common_flags, window_area,
        occluder_coverage_per_triangle, occluder_coverage, sample_count);
    let sizes = members!(ScratchLayout:
        cluster_count, draw_count, multi_draw_count, first_draw_bit, block_count, visible_cluster_count, word_ranks,
        block_ranks, visible_clusters, instance_bits);
    parameters.extend(sizes.into_iter().map(|(name, offset)| (name, offset + offset_of!(CullParameters, layout))));
    parameters.push(("view_data".into(), size_of::<CullParameters>()));
    assert_eq!(layout(&culling, "Parameters").0, parameters);
}

#[test]
fn the_passes_own_structs_are_laid_out_as_in_wgsl() {
    let hi_z = wgsl(pyramid::SOURCES);
    let parameters =
        members!(HiZParameters: clip_from_world, size, first_draw, draw_count, first_instance, first_box, depth_sign);
    assert_eq!(layout(&hi_z, "Parameters").0, parameters);
    let draw = members!(IndirectDraw: index_count, instance_count, first_index, base_vertex, first_instance);
    assert_eq!(layout(&hi_z, "Draw"), (draw, size_of::<IndirectDraw>()));
    assert_eq!(layout(&hi_z, "Instance").1, size_of::<GpuInstance>());
    assert_eq!(
        layout(&hi_z, "Counters").0,
        members!(CounterValues:
            hidden_triangles, subpixel_triangles, overflowed_pixels, triangles, prepass_triangles, coverage, hi_z_tests)
    );
    let post = members!(PostParameters:
        window_corner, window_per_pixel, guard, depth_terms, depth_tilt, orthographic_distance, exposure, bloom_strength,
        occlusion_radius, occlusion_reach, narrow_blur, wide_blur, blur_octaves, linear_gain);
    assert_eq!(layout(&wgsl(&["passes/post"]), "Parameters").0, post);
    let strip = members!(StripParameters: corner, width, pixels, bias, depth_tolerance);
    assert_eq!(layout(&wgsl(&["passes/oit_records"]), "VzxStrip").0, strip);
}
