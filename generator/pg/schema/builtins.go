package schema

import "strings"

// These are the functions of PostgreSQL, and of the usual extensions, that write no table. A function
// that is not listed is unknown: a read that calls it is not cached, and a write must declare its tables.
// Some of the pure ones depend on settings such as TimeZone, which are taken to be the same everywhere.
var (
	pureFunctions = set(`
		abbrev abs acos akeys armor array_append array_cat array_dims array_fill array_length array_lower
		array_ndims array_position array_positions array_prepend array_remove array_replace array_reverse
		array_sort array_to_json array_to_string array_to_tsvector array_upper ascii asin atan atan2 avals
		bit_count bit_length bool box broadcast btrim cardinality casefold cbrt ceil ceiling center char_length
		character_length chr circle concat concat_ws convert convert_from convert_to cos cot crypt cube date
		date_add date_bin date_part date_subtract date_trunc daterange dearmor decode decrypt defined degrees
		difference digest div dmetaphone earth_box earth_distance encode encrypt enum_first enum_last enum_range
		exist exp extract factorial family float4 float8 floor format gcd get_bit get_byte hashtext
		hashtextextended hmac host hstore hstore_to_json hstore_to_jsonb initcap int2 int4 int4range int8
		int8range is_normalized isempty isfinite json_array_length json_build_array json_build_object
		json_extract_path json_extract_path_text json_object json_strip_nulls json_to_record json_typeof
		jsonb_array_length jsonb_build_array jsonb_build_object jsonb_exists jsonb_exists_all jsonb_exists_any
		jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_object jsonb_path_exists jsonb_path_match
		jsonb_path_query_array jsonb_path_query_first jsonb_populate_record json_populate_record jsonb_pretty
		jsonb_set jsonb_set_lax jsonb_strip_nulls jsonb_to_record jsonb_to_tsvector jsonb_typeof justify_days
		justify_hours justify_interval lca lcm left length levenshtein like_escape ll_to_earth ln log log10 lower
		lower_inc lower_inf lpad ltree2text ltrim make_date make_interval make_time make_timestamp
		make_timestamptz masklen md5 metaphone mod netmask network nlevel normalize num_nonnulls num_nulls
		numnode numrange octet_length overlaps overlay pgp_pub_decrypt pgp_sym_decrypt pgp_sym_decrypt_bytea
		phraseto_tsquery pi plainto_tsquery point polygon position pow power quote_ident quote_literal
		quote_nullable radians range_merge regexp_count regexp_instr regexp_like regexp_match regexp_replace
		regexp_split_to_array regexp_substr repeat replace reverse right round row_to_json rpad rtrim scale
		set_bit set_byte setweight sha224 sha256 sha384 sha512 sign similar_to_escape similarity sin soundex
		split_part sqrt starts_with strict_word_similarity string_to_array strip strpos subltree subpath substr
		substring tan text text2ltree timezone to_ascii to_char to_date to_hex to_json to_jsonb to_number
		to_timestamp to_tsquery to_tsvector translate trim_array trim_scale trunc ts_headline ts_rank ts_rank_cd
		tsrange tstzrange tsvector_to_array unaccent upper upper_inc upper_inf uuid_extract_timestamp
		uuid_generate_v3 uuid_generate_v5 uuid_nil websearch_to_tsquery width_bucket word_similarity xpath`)

	// Window functions are among these.
	aggregates = set(`
		any_value array_agg avg bit_and bit_or bit_xor bool_and bool_or corr count covar_pop covar_samp cume_dist
		dense_rank every first_value json_agg json_object_agg jsonb_agg jsonb_object_agg lag last_value lead max
		min mode nth_value ntile percent_rank percentile_cont percentile_disc range_agg rank row_number stddev
		stddev_pop stddev_samp string_agg sum var_pop var_samp variance xmlagg`)

	setReturning = set(`
		each generate_series generate_subscripts json_array_elements json_array_elements_text json_each
		json_each_text json_object_keys json_populate_recordset json_to_recordset jsonb_array_elements
		jsonb_array_elements_text jsonb_each jsonb_each_text jsonb_object_keys jsonb_path_query
		jsonb_populate_recordset jsonb_to_recordset regexp_matches regexp_split_to_table skeys string_to_table
		svals unnest`)

	// So do all whose names start with pg_.
	varyingFunctions = set(`
		age array_sample array_shuffle clock_timestamp col_description current_database current_schema
		current_schemas current_setting currval gen_random_bytes gen_random_uuid gen_salt inet_client_addr
		lastval nextval now obj_description pgp_pub_encrypt pgp_sym_encrypt pgp_sym_encrypt_bytea random
		random_normal set_config setseed setval statement_timestamp timeofday to_regclass transaction_timestamp
		txid_current uuid_generate_v1 uuid_generate_v1mc uuid_generate_v4 uuidv4 uuidv7 version`)

	// A date or a time that is written as one of these comes from the clock.
	clockWords = set(`now today tomorrow yesterday`)
)

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

// IsAggregate reports whether a built-in function takes many rows.
func IsAggregate(function string) bool { return aggregates[function] }

// ReturnsSet reports whether a function can give any number of rows.
func (s *Schema) ReturnsSet(name string) bool {
	for _, function := range s.functions[name] {
		if function.returnsSet {
			return true
		}
	}
	return setReturning[name] || strings.HasPrefix(name, "pg_")
}

func builtinLevel(name string) Level {
	switch {
	case pureFunctions[name], aggregates[name], setReturning[name]:
		return Pure
	case varyingFunctions[name], strings.HasPrefix(name, "pg_"):
		return Varies
	}
	return Unknown
}
