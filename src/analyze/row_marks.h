/*
 * row_marks.h
 *		Which tables the planner gives a row mark.
 */
#ifndef SJ_ANALYZE_ROW_MARKS_H
#define SJ_ANALYZE_ROW_MARKS_H

#include "analyze/query_level.h"

extern bool sj_joins_get_row_marks(SjQueryLevel *level);
extern bool sj_pull_up_adds_row_marks(SjQueryLevel *level);

#endif /* SJ_ANALYZE_ROW_MARKS_H */
