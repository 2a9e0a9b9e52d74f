// Sunrise, sunset and twilight, from the low-precision solar elements that Paul Schlyter has published.
#include "ext/date/objects.h"

#include "request/ini.h"

#include <math.h>

//@ ini date.default_latitude = "31.7667" all
//@ ini date.default_longitude = "35.2333" all
//@ ini date.sunset_zenith = "90.833333" all
//@ ini date.sunrise_zenith = "90.833333" all

enum { SUNFUNCS_RET_TIMESTAMP, SUNFUNCS_RET_STRING, SUNFUNCS_RET_DOUBLE };
//@ const int SUNFUNCS_RET_TIMESTAMP deprecated(" since 8.4, as date_sunrise() and date_sunset() were deprecated in 8.1")
//@ const int SUNFUNCS_RET_STRING deprecated(" since 8.4, as date_sunrise() and date_sunset() were deprecated in 8.1")
//@ const int SUNFUNCS_RET_DOUBLE deprecated(" since 8.4, as date_sunrise() and date_sunset() were deprecated in 8.1")

static const double degree = M_PI / 180;

// The sun on one day, from one longitude. Angles are in degrees.
typedef struct solar_day {
    int64_t midnight; // In UTC.
    double noon;      // Hours after that.
    double declination;
    double radius;
} solar_day;

static double within_turn(double angle) {
    return angle - 360 * floor(angle / 360);
}

static solar_day solar_day_of(zl_context *cx, int64_t timestamp, double longitude) {
    const int64_t noon_of_2000 = 946728000;
    int64_t midnight = zl_local_time_of(&(zl_moment){timestamp, 0, zl_default_timezone(cx)}).days * ZL_DAY_SECONDS;
    double day = (double)(midnight - noon_of_2000) / ZL_DAY_SECONDS + 2 - longitude / 360;

    double anomaly = within_turn(356.0470 + 0.9856002585 * day), perihelion = 282.9404 + 4.70935e-5 * day;
    double eccentricity = 0.016709 - 1.151e-9 * day, obliquity = (23.4393 - 3.563e-7 * day) * degree;
    double eccentric =
        anomaly * degree + eccentricity * sin(anomaly * degree) * (1 + eccentricity * cos(anomaly * degree));
    double along = cos(eccentric) - eccentricity, across = sqrt(1 - eccentricity * eccentricity) * sin(eccentric);
    double ecliptic = atan2(across, along) + perihelion * degree;

    double ascension = atan2(sin(ecliptic) * cos(obliquity), cos(ecliptic)) / degree;
    double hour_angle = within_turn(anomaly + perihelion + longitude - ascension + 180) - 180;
    return (solar_day){midnight, 12 - hour_angle / 15, asin(sin(ecliptic) * sin(obliquity)) / degree,
                       0.2666 / hypot(along, across)};
}

// The cosine of the hour angle at which the sun is at an altitude: 1 or more if it stays below, -1 or less if above.
static double crossing(const solar_day *sun, double latitude, double altitude) {
    return (sin(altitude * degree) - sin(latitude * degree) * sin(sun->declination * degree)) /
           (cos(latitude * degree) * cos(sun->declination * degree));
}

static double hour_of(const solar_day *sun, double cosine, bool rising) {
    return sun->noon + (rising ? -1 : 1) * acos(cosine) / degree / 15;
}

static zl_value timestamp_of(const solar_day *sun, double hour) {
    return zl_int(zl_float_to_int(hour * 3600 + (double)sun->midnight));
}

static double given_or_setting(zl_context *cx, zl_optional_float given, const zl_native_ini *setting) {
    return given.present ? given.value : zl_to_float(cx, zl_string_value(zl_ini_string(cx, setting)));
}

static zl_value rise_or_set(zl_context *cx, bool rising, int64_t timestamp, int64_t format, zl_optional_float latitude,
                            zl_optional_float longitude, zl_optional_float zenith, zl_optional_float utc_offset) {
    if (format < SUNFUNCS_RET_TIMESTAMP || format > SUNFUNCS_RET_DOUBLE) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                          "must be one of SUNFUNCS_RET_TIMESTAMP, SUNFUNCS_RET_STRING, or SUNFUNCS_RET_DOUBLE");
        return zl_undefined();
    }
    solar_day sun = solar_day_of(cx, timestamp, given_or_setting(cx, longitude, ZL_INI(date_default_longitude)));
    double altitude =
        90 - given_or_setting(cx, zenith, rising ? ZL_INI(date_sunrise_zenith) : ZL_INI(date_sunset_zenith));
    double cosine =
        crossing(&sun, given_or_setting(cx, latitude, ZL_INI(date_default_latitude)), altitude - sun.radius);
    if (!(fabs(cosine) < 1)) return zl_bool(false);
    double hour = hour_of(&sun, cosine, rising);
    if (format == SUNFUNCS_RET_TIMESTAMP) return timestamp_of(&sun, hour);

    hour += utc_offset.present ? utc_offset.value : zl_zone_at(zl_default_timezone(cx).zone, 0).offset / 3600.0;
    if (hour > 24 || hour < 0) hour -= floor(hour / 24) * 24;
    if (!(hour >= 0 && hour <= 24)) return zl_bool(false);
    if (format == SUNFUNCS_RET_DOUBLE) return zl_float(hour);
    return zl_string_value(zl_string_format(cx, "%02d:%02d", (int)hour, (int)(60 * (hour - floor(hour)))));
}

//@ #[Deprecated(since: '8.1', message: 'use date_sun_info() instead')] function date_sunrise(int $timestamp, int
//@     $returnFormat = SUNFUNCS_RET_STRING, ?float $latitude = null, ?float $longitude = null, ?float $zenith = null,
//@     ?float $utcOffset = null): string|int|float|false
static zl_value fn_date_sunrise(zl_context *cx, int64_t timestamp, int64_t format, zl_optional_float latitude,
                                zl_optional_float longitude, zl_optional_float zenith, zl_optional_float utc_offset) {
    return rise_or_set(cx, true, timestamp, format, latitude, longitude, zenith, utc_offset);
}

//@ #[Deprecated(since: '8.1', message: 'use date_sun_info() instead')] function date_sunset(int $timestamp, int
//@     $returnFormat = SUNFUNCS_RET_STRING, ?float $latitude = null, ?float $longitude = null, ?float $zenith = null,
//@     ?float $utcOffset = null): string|int|float|false
static zl_value fn_date_sunset(zl_context *cx, int64_t timestamp, int64_t format, zl_optional_float latitude,
                               zl_optional_float longitude, zl_optional_float zenith, zl_optional_float utc_offset) {
    return rise_or_set(cx, false, timestamp, format, latitude, longitude, zenith, utc_offset);
}

static void add_crossings(zl_context *cx, zl_array *result, const solar_day *sun, double cosine, zl_string *rise,
                          zl_string *set) {
    bool crosses = fabs(cosine) < 1;
    zl_array_set(cx, result, rise, crosses ? timestamp_of(sun, hour_of(sun, cosine, true)) : zl_bool(cosine < 0));
    zl_array_set(cx, result, set, crosses ? timestamp_of(sun, hour_of(sun, cosine, false)) : zl_bool(cosine < 0));
}

//@ function date_sun_info(int $timestamp, float $latitude, float $longitude): array
static zl_array *fn_date_sun_info(zl_context *cx, int64_t timestamp, double latitude, double longitude) {
    if (!isfinite(latitude) || !isfinite(longitude)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, isfinite(latitude) ? 3 : 2, "must be finite");
        return NULL;
    }
    solar_day sun = solar_day_of(cx, timestamp, longitude);
    zl_array *result = zl_array_new_map(cx, 9);
    add_crossings(cx, result, &sun, crossing(&sun, latitude, -35.0 / 60 - sun.radius), ZL_STR("sunrise"),
                  ZL_STR("sunset"));
    zl_array_set(cx, result, ZL_STR("transit"), timestamp_of(&sun, sun.noon));
    add_crossings(cx, result, &sun, crossing(&sun, latitude, -6), ZL_STR("civil_twilight_begin"),
                  ZL_STR("civil_twilight_end"));
    add_crossings(cx, result, &sun, crossing(&sun, latitude, -12), ZL_STR("nautical_twilight_begin"),
                  ZL_STR("nautical_twilight_end"));
    add_crossings(cx, result, &sun, crossing(&sun, latitude, -18), ZL_STR("astronomical_twilight_begin"),
                  ZL_STR("astronomical_twilight_end"));
    return result;
}
