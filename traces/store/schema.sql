-- docs/traces.md describes every table and column.
CREATE TABLE run (
  report TEXT, tiksim TEXT, clock_mhz REAL, cycles INTEGER, instructions INTEGER,
  last_instruction INTEGER, window_first INTEGER, window_last INTEGER, split INTEGER,
  cube_cores INTEGER, vector_cores INTEGER, l2_rate REAL, hbm_rate REAL);
CREATE TABLE paths (name TEXT PRIMARY KEY, pipe TEXT, rate REAL);
CREATE TABLE blocks (
  id INTEGER PRIMARY KEY, launch INTEGER, block INTEGER, sub_block INTEGER, core_kind TEXT,
  core_number INTEGER);
CREATE TABLE files (name TEXT PRIMARY KEY, text TEXT);
CREATE TABLE frames (site INTEGER, depth INTEGER, file TEXT, line INTEGER, PRIMARY KEY (site, depth));
CREATE TABLE tensors (
  id INTEGER PRIMARY KEY, name TEXT, buffer TEXT, dtype TEXT, shape TEXT, bytes INTEGER,
  site INTEGER);
CREATE TABLE lifetimes (
  block INTEGER, tensor INTEGER, address INTEGER, first_cycle INTEGER, last_cycle INTEGER);

-- What the executions of a line have in common is stored once, as a form.
CREATE TABLE forms (
  id INTEGER PRIMARY KEY, site INTEGER, op TEXT, pipe TEXT, path TEXT, dtype TEXT, arguments TEXT,
  bytes INTEGER, macs INTEGER, lanes INTEGER, peak_rate INTEGER, call TEXT);
CREATE TABLE form_operands (
  form INTEGER, slot INTEGER, tensor INTEGER, address INTEGER, bytes INTEGER, runs INTEGER,
  PRIMARY KEY (form, slot)) WITHOUT ROWID;
CREATE TABLE steps (
  id INTEGER PRIMARY KEY, block INTEGER, form INTEGER,
  offset0 INTEGER, offset1 INTEGER, offset2 INTEGER, offset3 INTEGER, offset4 INTEGER,
  issue_cycle INTEGER, start_cycle INTEGER, end_cycle INTEGER,
  issue_link INTEGER, start_link INTEGER, end_link INTEGER,
  issuing INTEGER, busy INTEGER, stall INTEGER, bank_conflicts INTEGER, contended INTEGER,
  read_bytes INTEGER, l2_hit_bytes INTEGER, hbm_read_bytes INTEGER, hbm_write_bytes INTEGER);
CREATE TABLE causes (id INTEGER PRIMARY KEY, name TEXT);

-- The cycles that each stretch of steps covers: an index by time that costs nothing to build.
CREATE TABLE zones (
  first_step INTEGER PRIMARY KEY, last_step INTEGER, block INTEGER, first_cycle INTEGER,
  last_cycle INTEGER);

CREATE VIEW instructions AS
SELECT steps.id, launch, blocks.block, core_kind || ' ' || core_number AS core, pipe, op, call,
       dtype, arguments, file, line, forms.site, issue_cycle, start_cycle, end_cycle, issuing, busy, stall,
       causes.name AS cause,
       CASE WHEN causes.name != 'task_start' THEN steps.id - (start_link >> 6) END AS waited_for,
       path, bytes, macs, lanes, bank_conflicts, contended, read_bytes, l2_hit_bytes,
       hbm_read_bytes, hbm_write_bytes
FROM steps
CROSS JOIN forms ON forms.id = steps.form
CROSS JOIN blocks ON blocks.id = steps.block
CROSS JOIN frames ON frames.site = forms.site AND depth = 0
CROSS JOIN causes ON causes.id = start_link & 15;

CREATE VIEW operands AS
SELECT steps.id AS instruction, slot, name AS tensor, buffer, address,
       CASE slot WHEN 0 THEN offset0 WHEN 1 THEN offset1 WHEN 2 THEN offset2
         WHEN 3 THEN offset3 ELSE offset4 END AS byte_offset,
       form_operands.bytes, runs
FROM steps
CROSS JOIN form_operands USING (form)
CROSS JOIN tensors ON tensors.id = form_operands.tensor;
