//! One scene, as each format holds it: a sign 2 m wide and 4 m north of the origin, which glows with the four colours of
//! `maps/sign.png`, and a camera named Eye that looks north and moves 2 m east in a second.

use crate::support::*;
use serde_json::json;

/// The files that have the camera. `sign.obj` has only the sign, in Z-up centimetres, which it cannot state.
pub const WITH_CAMERA: [&str; 4] = ["sign.dae", "SIGN.FBX", "sign.gltf", "sign.Glb"];

/// From the top left, in reading order.
pub const QUARTERS: [Color; 4] = [RED, GREEN, BLUE, WHITE];

const COLLADA: &str = r##"<COLLADA version="1.4.1"><asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset>
<library_images><image id="image"><init_from>maps/sign.png</init_from></image></library_images>
<library_effects><effect id="fx"><profile_COMMON><technique><constant><emission><texture texture="image" texcoord="uv"/></emission>
</constant></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="glow" name="Glow"><instance_effect url="#fx"/></material></library_materials>
<library_geometries><geometry id="mesh"><mesh>
<source id="p"><float_array id="pa" count="12">-100 0 -100 100 0 -100 100 0 100 -100 0 100</float_array>
<technique_common><accessor source="#pa" count="4" stride="3"/></technique_common></source>
<source id="t"><float_array id="ta" count="8">0 0 1 0 1 1 0 1</float_array>
<technique_common><accessor source="#ta" count="4" stride="2"/></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles material="m"><input semantic="VERTEX" source="#v" offset="0"/><input semantic="TEXCOORD" source="#t" offset="0"/>
<p>0 1 2 2 3 0</p></triangles></mesh></geometry></library_geometries>
<library_cameras><camera id="lens"><optics><technique_common><perspective><yfov>90</yfov></perspective></technique_common></optics></camera></library_cameras>
<library_animations><animation>
<source id="in"><float_array id="ia" count="2">0 1</float_array><technique_common><accessor source="#ia" count="2"/></technique_common></source>
<source id="out"><float_array id="oa" count="2">0 200</float_array><technique_common><accessor source="#oa" count="2"/></technique_common></source>
<sampler id="s"><input semantic="INPUT" source="#in"/><input semantic="OUTPUT" source="#out"/></sampler>
<channel source="#s" target="eye/at.X"/></animation></library_animations>
<library_visual_scenes><visual_scene id="scene">
<node name="Sign"><translate>0 400 0</translate><instance_geometry url="#mesh"><bind_material><technique_common>
<instance_material symbol="m" target="#glow"/></technique_common></bind_material></instance_geometry></node>
<node id="eye" name="Eye"><translate sid="at">0 0 0</translate><rotate>1 0 0 90</rotate><instance_camera url="#lens"/></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#scene"/></scene></COLLADA>"##;

/// Z-up centimetres too. A camera of FBX looks along its +X.
const FBX: &str = r#"; FBX 7.4.0 project file
FBXHeaderExtension: {
  FBXVersion: 7400
}
GlobalSettings: {
  Properties70: {
    P: "UpAxis", "int", "Integer", "",2
    P: "UpAxisSign", "int", "Integer", "",1
    P: "FrontAxis", "int", "Integer", "",1
    P: "FrontAxisSign", "int", "Integer", "",-1
    P: "CoordAxis", "int", "Integer", "",0
    P: "CoordAxisSign", "int", "Integer", "",1
    P: "UnitScaleFactor", "double", "Number", "",1
  }
}
Objects: {
  Geometry: 1, "Geometry::", "Mesh" {
    Vertices: *12 {
      a: -100,0,-100,100,0,-100,100,0,100,-100,0,100
    }
    PolygonVertexIndex: *4 {
      a: 0,1,2,-4
    }
    LayerElementUV: 0 {
      MappingInformationType: "ByPolygonVertex"
      ReferenceInformationType: "Direct"
      UV: *8 {
        a: 0,0,1,0,1,1,0,1
      }
    }
  }
  Model: 2, "Model::Sign", "Mesh" {
    Properties70: {
      P: "Lcl Translation", "Lcl Translation", "", "A",0,400,0
    }
  }
  Material: 3, "Material::Glow", "" {
    ShadingModel: "lambert"
    Properties70: {
      P: "DiffuseColor", "Color", "", "A",0,0,0
      P: "EmissiveColor", "Color", "", "A",1,1,1
      P: "EmissiveFactor", "Number", "", "A",1
    }
  }
  Texture: 4, "Texture::Sign", "" {
    FileName: "C:\work\maps\sign.png"
    RelativeFilename: "maps\sign.png"
  }
  Model: 5, "Model::Eye", "Camera" {
    Properties70: {
      P: "Lcl Translation", "Lcl Translation", "", "A+",0,0,0
      P: "Lcl Rotation", "Lcl Rotation", "", "A",90,0,90
    }
  }
  NodeAttribute: 6, "NodeAttribute::", "Camera" {
    Properties70: {
      P: "ApertureMode", "enum", "", "",2
      P: "FieldOfView", "FieldOfView", "", "A",90
    }
  }
  AnimationStack: 7, "AnimStack::Take 001", "" {
  }
  AnimationLayer: 8, "AnimLayer::Base", "" {
  }
  AnimationCurveNode: 9, "AnimCurveNode::T", "" {
  }
  AnimationCurve: 10, "AnimCurve::", "" {
    KeyTime: *2 {
      a: 0,46186158000
    }
    KeyValueFloat: *2 {
      a: 0,200
    }
    KeyAttrFlags: *1 {
      a: 4
    }
    KeyAttrDataFloat: *4 {
      a: 0,0,0,0
    }
    KeyAttrRefCount: *1 {
      a: 2
    }
  }
}
Connections: {
  C: "OO",2,0
  C: "OO",1,2
  C: "OO",3,2
  C: "OP",4,3, "EmissiveColor"
  C: "OO",5,0
  C: "OO",6,5
  C: "OO",8,7
  C: "OO",9,8
  C: "OP",9,5, "Lcl Translation"
  C: "OP",10,9, "d|X"
}
"#;

const OBJ: &str = "mtllib sign.mtl
o Sign
v -100 400 -100
v 100 400 -100
v 100 400 100
v -100 400 100
vt 0 0
vt 1 0
vt 1 1
vt 0 1
usemtl Glow
f 1/1 2/2 3/3 4/4
";

const MTL: &str = "newmtl Glow\nKd 0 0 0\nKs 0 0 0\nKe 1 1 1\nmap_Ke maps/sign.png\n";

/// The positions, UVs, key times and key values of [`gltf`], as a triangle fan.
pub fn gltf_buffer() -> Vec<u8> {
    let positions = [-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0];
    let numbers = [&positions[..], &[0, 1, 1, 1, 1, 0, 0, 0], &[0, 1], &[0, 0, 0, 2, 0, 0]].concat();
    numbers.into_iter().flat_map(|number: i8| f32::from(number).to_le_bytes()).collect()
}

/// With no `uri`, the buffer is a `.glb` file's.
pub fn gltf(uri: Option<&str>) -> String {
    let accessor = |first: usize, count: usize, kind: &str| json!({"bufferView": 0, "byteOffset": 4 * first, "componentType": 5126, "count": count, "type": kind});
    let length = gltf_buffer().len();
    let mut buffer = json!({"byteLength": length});
    uri.inspect(|uri| buffer["uri"] = json!(uri));
    let document = json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_materials_unlit"],
        "buffers": [buffer],
        "bufferViews": [{"buffer": 0, "byteLength": length}],
        "accessors": [accessor(0, 4, "VEC3"), accessor(12, 4, "VEC2"), accessor(20, 2, "SCALAR"), accessor(22, 2, "VEC3")],
        "images": [{"uri": "maps/sign.png"}],
        "textures": [{"source": 0}],
        "materials": [{
            "name": "Glow", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "extensions": {"KHR_materials_unlit": {}},
        }],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 6, "material": 0}]}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": std::f64::consts::FRAC_PI_2, "znear": 0.1}}],
        "nodes": [{"name": "Sign", "mesh": 0, "translation": [0, 0, -4]}, {"name": "Eye", "camera": 0}],
        "animations": [{
            "samplers": [{"input": 2, "output": 3}], "channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
        }],
        "scenes": [{"nodes": [0, 1]}],
    });
    document.to_string()
}

fn glb() -> Vec<u8> {
    let chunk = |kind: &[u8; 4], mut data: Vec<u8>| {
        data.resize(data.len().next_multiple_of(4), b' ');
        [&(data.len() as u32).to_le_bytes()[..], kind, &data].concat()
    };
    let chunks = [chunk(b"JSON", gltf(None).into()), chunk(b"BIN\0", gltf_buffer())].concat();
    [&b"glTF"[..], &2u32.to_le_bytes(), &(12 + chunks.len() as u32).to_le_bytes(), &chunks].concat()
}

/// Returns a fixture that holds the scene in every format.
pub fn exports() -> Fixture {
    let fixture = Fixture::with_pipeline("forward");
    std::fs::create_dir(fixture.path("maps")).unwrap();
    fixture.png("maps/sign.png", [16, 16], |x, y| {
        let [red, green, blue] = QUARTERS[(x / 8 + 2 * (y / 8)) as usize].map(|channel| 255 * channel as u8);
        [red, green, blue, 255]
    });
    fixture.write("sign.dae", COLLADA);
    fixture.write("SIGN.FBX", FBX);
    fixture.write("sign.gltf", gltf(Some("sign.bin")));
    fixture.write("sign.bin", gltf_buffer());
    fixture.write("sign.Glb", glb());
    fixture.write("sign.obj", OBJ);
    fixture.write("sign.mtl", MTL);
    fixture
}
