package names

import "testing"

func TestWithoutPackage(t *testing.T) {
	for name, want := range map[string]string{
		"Java_org_fernway_atlas_MapView_render":                             "Java_…_MapView_render",
		"Java_org_fern_1way_Map_1View_00024Inner_render_1all":               "Java_…_Map_1View_00024Inner_render_1all",
		"Java_org_fernway_MapView__1render":                                 "Java_…_MapView__1render",
		"Java_org_fernway_MapView_render__Lorg_fernway_Tile_2":              "Java_…_MapView_render",
		"Java_org_fernway_MapView_render___3Lorg_fernway_Tile_2":            "Java_…_MapView_render",
		"Java_MapView_render__Lorg_fernway_Tile_2":                          "Java_MapView_render",
		"Java_org_fernway_MapView_render.cold":                              "Java_…_MapView_render.cold",
		"run<Java_org_fernway_A_f::$_0, Java_org_fernway_B_g::$_1>() const": "run<Java_…_A_f::$_0, Java_…_B_g::$_1>() const",
		"Java_…_MapView_render":                                             "Java_…_MapView_render",
		"atlas::Ring::at(long)":                                             "atlas::Ring::at(long)",
	} {
		if got := WithoutPackage(name); got != want {
			t.Errorf("%s gives %s, want %s", name, got, want)
		}
	}
}
