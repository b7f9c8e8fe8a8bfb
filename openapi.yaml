openapi: 3.1.0
info:
  title: quietbeam
  description: |-
    Denoises one-dimensional scans, with honest uncertainty bands.

    A body that starts with `{` is JSON, whatever its Content-Type. Any other body is a data file, and so is each file of a form. `Content-Encoding: gzip` is read. Any field can also go in the query or in a form, nested ones with dots: `?samples=5&noise.model=poisson`.

    In arrays of numbers, `null` is a missing value. An unknown field is refused.
  license:
    name: MIT OR Apache-2.0
    identifier: MIT OR Apache-2.0
  version: 0.1.0
paths:
  /healthz:
    get:
      tags:
      - operation
      summary: Liveness
      operationId: liveness
      responses:
        '200':
          description: The process answers
          content:
            text/plain:
              schema:
                type: string
  /metrics:
    get:
      tags:
      - operation
      summary: Metrics for Prometheus
      operationId: metrics
      responses:
        '200':
          description: The metrics
          content:
            application/openmetrics-text:
              schema:
                type: string
  /readyz:
    get:
      tags:
      - operation
      summary: Readiness
      description: A store that is down does not fail it, because direct requests still work.
      operationId: readiness
      responses:
        '200':
          description: Requests are taken
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
        '503':
          description: The service is starting or draining
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
  /v1/batch:
    post:
      tags:
      - analysis
      summary: Denoises many scans in one call. One that fails does not affect the others.
      operationId: batch
      parameters:
      - name: format
        in: query
        description: 'The form of the reply. Default: by `Accept`, or JSON.'
        required: false
        schema:
          type: string
          enum:
          - json
      - name: Prefer
        in: header
        description: Store the job and answer at once.
        required: false
        schema:
          type: string
          enum:
          - respond-async
      - name: Idempotency-Key
        in: header
        description: 'With `Prefer`: a repeat gives the same job.'
        required: false
        schema:
          type: string
          maxLength: 255
          minLength: 1
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Batch'
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
        required: true
      responses:
        '200':
          description: The result
          headers:
            Quietbeam-Warnings:
              schema:
                type: string
              description: The warnings' codes, if there are any
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BatchReply'
        '202':
          description: The job is on disk
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          $ref: '#/components/responses/Problem'
        5XX:
          $ref: '#/components/responses/Problem'
      security:
      - key: []
      - {}
  /v1/datasets:
    get:
      tags:
      - datasets
      summary: List the datasets
      operationId: list_datasets
      parameters:
      - name: limit
        in: query
        description: How many to list.
        required: false
        schema:
          type: integer
          format: int32
          default: 50
          maximum: 1000
          minimum: 1
      - name: cursor
        in: query
        description: The `next` of the page before.
        required: false
        schema:
          type: integer
          format: int64
      responses:
        '200':
          description: A page, newest first
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Dataset'
        4XX:
          $ref: '#/components/responses/Problem'
        5XX:
          $ref: '#/components/responses/Problem'
      security:
      - key: []
      - {}
    post:
      tags:
      - datasets
      summary: Store a scan
      description: Takes JSON or a file, as a job does. The same scan always gets the same id, and is stored once.
      operationId: add_dataset
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ScanFields'
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
        required: true
      responses:
        '201':
          description: The scan is on disk
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
        4XX:
          $ref: '#/components/responses/Problem'
        5XX:
          $ref: '#/components/responses/Problem'
      security:
      - key: []
      - {}
  /v1/datasets/{id}:
    get:
      tags:
      - datasets
      summary: Get a dataset
      operationId: get_dataset
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The scan as it was read, in file order
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Scan'
        4XX:
          $ref: '#/components/responses/Problem'
        5XX:
          $ref: '#/components/responses/Problem'
      security:
      - key: []
      - {}
    delete:
      tags:
      - datasets
      summary: Delete a dataset
      description: Jobs that were already accepted still run.
      operationId: delete_dataset
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '204':
          description: It is gone
        4XX:
          $ref: '#/components/responses/Problem'
        5XX:
          $ref: '#/components/responses/Problem'
      security:
      - key: []
      - {}
  /v1/denoise:
    post:
      tags:
      - analysis
      summary: 'Denoises a scan: the curve beneath it, an uncertainty band, and constrained realisations.'
      operationId: denoise
      parameters:
      - name: format
        in: query
        description: 'The form of the reply. Default: by `Accept`, or JSON.'
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
      - name: Prefer
        in: header
        description: Store the job and answer at once.
        required: false
        schema:
          type: string
          enum:
          - respond-async
      - name: Idempotency-Key
        in: header
        description: 'With `Prefer`: a repeat gives the same job.'
        required: false
        schema:
          type: string
          maxLength: 255
          minLength: 1
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Denoise'
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
        required: true
      responses:
        '200':
          description: The result
          headers:
            Quietbeam-Warnings:
              schema:
                type: string
              description: The warnings' codes, if there are any
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DenoiseReply'
            text/csv:
              schema:
                type: string
        '202':
          description: The job is on disk
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          $ref: '#/components/responses/Problem'
        5XX:
          $ref: '#/components/responses/Problem'
      security:
      - key: []
      - {}
  /v1/inspect:
    post:
      tags:
      - analysis
      summary: List a file's format, scans and columns, and what would be read from it.
      operationId: inspect
      parameters:
      - name: format
        in: query
        description: 'The form of the reply. Default: by `Accept`, or JSON.'
        required: false
        schema:
          type: string
          enum:
          - json
      - name: Prefer
        in: header
        description: Store the job and answer at once.
        required: false
        schema:
          type: string
          enum:
          - respond-async
      - name: Idempotency-Key
        in: header
        description: 'With `Prefer`: a repeat gives the same job.'
        required: false
        schema:
          type: string
          maxLength: 255
          minLength: 1
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Inspect'
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
        required: true
      responses:
        '200':
          description: The result
          headers:
            Quietbeam-Warnings:
              schema:
                type: string
              description: The warnings' codes, if there are any
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Inventory'
        '202':
          description: The job is on disk
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          $ref: '#/components/responses/Problem'
        5XX:
          $ref: '#/components/responses/Problem'
      security:
      - key: []
      - {}
  /v1/jobs:
    get:
      tags:
      - jobs
      summary: List the jobs
      operationId: list_jobs
      parameters:
      - name: status
        in: query
        description: List only these
        required: false
        schema:
          $ref: '#/components/schemas/JobStatus'
      - name: limit
        in: query
        description: How many to list.
        required: false
        schema:
          type: integer
          format: int32
          default: 50
          maximum: 1000
          minimum: 1
      - name: cursor
        in: query
        description: The `next` of the page before.
        required: false
        schema:
          type: integer
          format: int64
      responses:
        '200':
          description: A page, newest first
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Job'
        4XX:
          $ref: '#/components/responses/Problem'
        5XX:
          $ref: '#/components/responses/Problem'
      security:
      - key: []
      - {}
  /v1/jobs/{id}:
    get:
      tags:
      - jobs
      summary: Get a job's status and progress
      operationId: get_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          $ref: '#/components/responses/Problem'
        5XX:
          $ref: '#/components/responses/Problem'
      security:
      - key: []
      - {}
    delete:
      tags:
      - jobs
      summary: Delete a job and its result
      description: A job that has yet to end is stopped.
      operationId: delete_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '204':
          description: It is gone
        4XX:
          $ref: '#/components/responses/Problem'
        5XX:
          $ref: '#/components/responses/Problem'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/cancel:
    post:
      tags:
      - jobs
      summary: Cancel a job
      description: Does nothing to one that has ended.
      operationId: cancel_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The job as it now is
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          $ref: '#/components/responses/Problem'
        5XX:
          $ref: '#/components/responses/Problem'
      security:
      - key: []
      - {}
  /v1/jobs/{id}/result:
    get:
      tags:
      - jobs
      summary: Get a job's result
      description: The reply, or the problem, that the direct call would have given. 409 until the job has ended.
      operationId: get_result
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The result, in the form that the request asked for
          content:
            application/json:
              schema:
                type: object
            text/csv:
              schema:
                type: string
            image/svg+xml:
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Problem'
        5XX:
          $ref: '#/components/responses/Problem'
      security:
      - key: []
      - {}
  /v1/repeats:
    post:
      tags:
      - analysis
      summary: Compares repeated scans, describes their noise, and merges them into one scan with true errors.
      operationId: repeats
      parameters:
      - name: format
        in: query
        description: 'The form of the reply. Default: by `Accept`, or JSON.'
        required: false
        schema:
          type: string
          enum:
          - json
      - name: Prefer
        in: header
        description: Store the job and answer at once.
        required: false
        schema:
          type: string
          enum:
          - respond-async
      - name: Idempotency-Key
        in: header
        description: 'With `Prefer`: a repeat gives the same job.'
        required: false
        schema:
          type: string
          maxLength: 255
          minLength: 1
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Repeats'
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: array
                  items:
                    type: string
                    format: binary
        required: true
      responses:
        '200':
          description: The result
          headers:
            Quietbeam-Warnings:
              schema:
                type: string
              description: The warnings' codes, if there are any
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RepeatsReply'
        '202':
          description: The job is on disk
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          $ref: '#/components/responses/Problem'
        5XX:
          $ref: '#/components/responses/Problem'
      security:
      - key: []
      - {}
components:
  schemas:
    Band:
      type: object
      required:
      - lower
      - upper
      properties:
        lower:
          $ref: '#/components/schemas/Numbers'
        upper:
          $ref: '#/components/schemas/Numbers'
    Batch:
      type: object
      description: Denoises many scans in one call. One that fails does not affect the others.
      required:
      - requests
      properties:
        requests:
          type: array
          items:
            $ref: '#/components/schemas/Denoise'
          description: Denoise requests.
    BatchOutcome:
      oneOf:
      - $ref: '#/components/schemas/DenoiseReply'
      - $ref: '#/components/schemas/Problem'
    BatchReply:
      type: object
      required:
      - results
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/BatchOutcome'
          description: For each request, in order, its reply or its problem.
    Caveat:
      type: string
      description: The stable name of a kind of warning.
      enum:
      - sigma_ignored
      - noise_rescaled
      - noise_unresolved
      - noise_correlated
      - noise_clipped
      - spikes_kept
      - few_points
      - extrapolated
      - poor_fit
      - parameter_at_bound
      - not_converged
      - evidence_uncertain
      - peak_cut_off
      - precision_unreachable
      - lines_fit_poorly
      - scans_differ
      - rows_left_out
      - file_incomplete
    Choice:
      oneOf:
      - type: string
      - type: number
        format: double
      description: A label, or a number from 1.
    Code:
      type: string
      description: The stable name of a kind of failure.
      enum:
      - malformed
      - unauthorized
      - forbidden
      - not_found
      - method_not_allowed
      - timeout
      - not_ready
      - cancelled
      - too_large
      - unsupported_format
      - invalid_value
      - unknown_field
      - ambiguous
      - internal
      - crashed
      - busy
      - unavailable
      - store_unavailable
    Columns:
      type: object
      properties:
        y:
          oneOf:
          - $ref: '#/components/schemas/Numbers'
            description: The measurements. Needed, unless there is a file or a `dataset`.
          - type: 'null'
        x:
          oneOf:
          - $ref: '#/components/schemas/Numbers'
            description: 'Their positions, in any order, spacing and unit. Default: 0, 1, 2, ...'
          - type: 'null'
        sigma:
          oneOf:
          - $ref: '#/components/schemas/PerRow'
            description: 'The standard deviation of `y`: one number, or one for each row.'
          - type: 'null'
        exposure:
          oneOf:
          - $ref: '#/components/schemas/PerRow'
            description: 'Counting time or monitor: one number, or one for each row. Replies give the signal per unit exposure.'
          - type: 'null'
        gain:
          oneOf:
          - $ref: '#/components/schemas/PerRow'
            description: 'Where `y` is gain × counts, as behind an attenuator: one number, or one for each row.'
          - type: 'null'
        mask:
          type:
          - array
          - 'null'
          items:
            type: boolean
          description: For each row, true to leave it out.
        dataset:
          type:
          - string
          - 'null'
          description: The id of a stored scan, in place of `x` and `y`.
    Common:
      type: object
      description: What applies to a scan from any source.
      properties:
        x_min:
          type:
          - number
          - 'null'
          format: double
          description: Leave out the rows below this position.
        x_max:
          type:
          - number
          - 'null'
          format: double
          description: Leave out the rows above this position.
        exclude:
          type:
          - array
          - 'null'
          items:
            type: array
            items:
              type: number
              format: double
          description: Leave out the rows inside these ranges, each [from, to]; as an option, from:to.
        meta:
          type:
          - object
          - 'null'
          description: Any JSON object; it comes back unchanged. `x_label`, `y_label` and `title` in it label plots.
    Curve:
      type: object
      description: A noise-free signal and its band. The arrays are equally long, and `null` only where `x` is missing.
      required:
      - x
      - mean
      - sd
      - lower
      - upper
      properties:
        x:
          $ref: '#/components/schemas/Numbers'
        mean:
          $ref: '#/components/schemas/Numbers'
        sd:
          $ref: '#/components/schemas/Numbers'
        lower:
          $ref: '#/components/schemas/Numbers'
        upper:
          $ref: '#/components/schemas/Numbers'
        samples:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Numbers'
          description: Constrained realisations, one array a draw.
    Dataset:
      type: object
      description: A stored scan.
      required:
      - id
      - points
      - title
      - created
      properties:
        id:
          type: string
          description: A hash of the scan as read, with its `meta`. Give it as `dataset` in any job.
        points:
          type: integer
          format: int64
        title:
          type:
          - string
          - 'null'
          description: The start of `meta.title`.
        created:
          type: string
          format: date-time
    Denoise:
      allOf:
      - $ref: '#/components/schemas/ScanFields'
      - $ref: '#/components/schemas/PosteriorOptions'
      - $ref: '#/components/schemas/DenoiseOptions'
      description: 'Denoises a scan: the curve beneath it, an uncertainty band, and constrained realisations.'
    DenoiseOptions:
      type: object
      properties:
        noise:
          $ref: '#/components/schemas/NoiseOptions'
        prior:
          $ref: '#/components/schemas/PriorOptions'
    DenoiseReply:
      allOf:
      - $ref: '#/components/schemas/Curve'
      - $ref: '#/components/schemas/Extras'
      - oneOf:
        - $ref: '#/components/schemas/Residuals'
        - type: 'null'
      - $ref: '#/components/schemas/Record'
      - type: object
        required:
        - length_scale
        - noise
        - prior
        - diagnostics
        properties:
          length_scale:
            $ref: '#/components/schemas/Numbers'
            description: The width over which the fit averages at each `x`, in x's unit.
          noise:
            $ref: '#/components/schemas/NoiseSummary'
          prior:
            $ref: '#/components/schemas/PriorOptions'
            description: The prior that was used, with fitted values filled in.
          diagnostics:
            $ref: '#/components/schemas/Diagnostics'
    Diagnostics:
      type: object
      required:
      - effective_dof
      - residual_lag1
      - log_evidence
      - solver
      properties:
        effective_dof:
          type: number
          format: double
          description: How many free parameters the fit amounts to.
        reduced_chi2:
          type:
          - number
          - 'null'
          format: double
          description: The squared residuals' sum, over the rows less `effective_dof`. Near 1 if the noise is right; `null` if no freedom is left.
        residual_lag1:
          type: number
          format: double
          description: The correlation of each residual with the next row's. Slightly negative for independent noise.
        log_evidence:
          type: number
          format: double
          description: ln p(y), given the fitted length scales.
        msr:
          type:
          - number
          - 'null'
          format: double
          description: For counts, the mean of (√(y + ⅜) − √(fit + ⅛))², which is near ¼ for independent Poisson noise.
        solver:
          $ref: '#/components/schemas/Solver'
    Difference:
      type: object
      description: A stretch in which the scans differ by more than their scale and noise.
      required:
      - from
      - to
      - position
      - scan
      - size
      - over_noise
      properties:
        from:
          type: number
          format: double
        to:
          type: number
          format: double
        position:
          type: number
          format: double
          description: Where the scans scatter most.
        scan:
          type: integer
          description: The scan that is farthest from the mean, from 0.
          minimum: 0
        size:
          type: number
          format: double
          description: The range of the scans at `position`, as a share of the merged signal there.
        over_noise:
          type: number
          format: double
          description: Their scatter at `position`, over the noise's sd.
    Excluded:
      type: object
      description: For each reason that occurs, the rows left out, from 0.
      additionalProperties:
        type: array
        items:
          type: integer
          minimum: 0
      propertyNames:
        type: string
        description: Why a row was left out.
        enum:
        - masked
        - missing
        - no_uncertainty
        - no_exposure
        - padding
        - empty_bin
        - spike
    Extras:
      type: object
      description: What `include` adds beside a curve.
      properties:
        derivative:
          oneOf:
          - $ref: '#/components/schemas/Curve'
            description: d signal / dx.
          - type: 'null'
        simultaneous:
          oneOf:
          - $ref: '#/components/schemas/Band'
            description: A band that holds the whole signal with probability `level`.
          - type: 'null'
        covariance:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Numbers'
          description: The posterior covariance matrix at `x`.
    Format:
      type: string
      enum:
      - json
      - csv
      - svg
    Holdout:
      type: object
      description: The first scans, summed and denoised, beside the rest. The arrays follow `merged.x`.
      required:
      - y
      - mean
      - reference
      - phi
      - msr
      - msr_reference
      properties:
        y:
          $ref: '#/components/schemas/Numbers'
          description: The sum of the first scans.
        mean:
          $ref: '#/components/schemas/Numbers'
          description: That sum, denoised.
        reference:
          $ref: '#/components/schemas/Numbers'
          description: The sum of the other scans, times φ².
        phi:
          $ref: '#/components/schemas/Numbers'
          description: The smooth ratio of the two sums' square roots.
        msr:
          type: number
          format: double
          description: 'The mean squared residual, in square roots, of `mean` against `y`: near ¼ for independent Poisson noise.'
        msr_reference:
          type: number
          format: double
          description: The same against `reference`. Its own noise gives φ²/4, and the rest is the denoiser's error.
    Include:
      type: string
      enum:
      - derivative
      - simultaneous
      - residuals
      - covariance
      - lines
    Inspect:
      allOf:
      - $ref: '#/components/schemas/Selection'
      description: List a file's format, scans and columns, and what would be read from it.
    Inventory:
      type: object
      description: A file's format, scans and columns.
      required:
      - format
      - scans
      properties:
        format:
          type: string
        source:
          oneOf:
          - $ref: '#/components/schemas/Source'
            description: What a request with the same options would read.
          - type: 'null'
        problem:
          oneOf:
          - $ref: '#/components/schemas/Problem'
            description: Why such a request would be refused.
          - type: 'null'
        scans:
          type: array
          items:
            $ref: '#/components/schemas/ListedScan'
    Job:
      type: object
      description: 'A request that was accepted with `Prefer: respond-async`.'
      required:
      - id
      - kind
      - format
      - status
      - progress
      - error
      - created
      - started
      - ended
      properties:
        id:
          type: string
        kind:
          type: string
          description: The last part of the route that it was sent to.
        format:
          $ref: '#/components/schemas/Format'
          description: The form of its result.
        status:
          $ref: '#/components/schemas/JobStatus'
        progress:
          type: number
          format: double
          description: The share of the work that is done, from 0 to 1.
        error:
          oneOf:
          - $ref: '#/components/schemas/Problem'
            description: Why it failed.
          - type: 'null'
        created:
          type: string
          format: date-time
        started:
          type:
          - string
          - 'null'
          format: date-time
        ended:
          type:
          - string
          - 'null'
          format: date-time
    JobStatus:
      type: string
      enum:
      - queued
      - running
      - done
      - failed
      - cancelled
    ListedColumn:
      type: object
      required:
      - number
      properties:
        number:
          type: integer
          description: Its place, from 1.
          minimum: 0
        label:
          type:
          - string
          - 'null'
        unit:
          type:
          - string
          - 'null'
        min:
          type:
          - number
          - 'null'
          format: double
          description: '`null` if the column holds no numbers, as is `max`.'
        max:
          type:
          - number
          - 'null'
          format: double
    ListedScan:
      type: object
      required:
      - scan
      - points
      - columns
      properties:
        scan:
          type: string
          description: The value of `scan` that chooses it.
        title:
          type:
          - string
          - 'null'
        points:
          type: integer
          minimum: 0
        columns:
          type: array
          items:
            $ref: '#/components/schemas/ListedColumn'
        source:
          oneOf:
          - $ref: '#/components/schemas/Source'
            description: What would be read if it were chosen.
          - type: 'null'
        problem:
          oneOf:
          - $ref: '#/components/schemas/Problem'
            description: Why it could not be read as it is.
          - type: 'null'
    Merged:
      type: object
      description: The mean of the scans on the median one's scale, unsmoothed and without spikes, in the first scan's rows.
      required:
      - x
      - y
      - sigma
      properties:
        x:
          $ref: '#/components/schemas/Numbers'
        y:
          $ref: '#/components/schemas/Numbers'
        sigma:
          $ref: '#/components/schemas/Numbers'
    Model:
      type: string
      description: The kind of noise. `auto` tells counts from Gaussian noise; `anscombe` is Gaussian, with variance ¼, on √(y + ⅜).
      enum:
      - auto
      - poisson
      - gaussian
      - anscombe
    NoiseOptions:
      type: object
      description: What the caller says about the noise. Whatever is left out is worked out from the data.
      properties:
        model:
          $ref: '#/components/schemas/Model'
          default: auto
        scale:
          type:
          - number
          - 'null'
          format: double
          description: |-
            A factor on the model's noise sd; for Gaussian noise with no `sigma`, the sd itself.
            Default: 1, unless the data clearly say otherwise.
          default: null
        correlation:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          description: 'The noise''s correlation at lags of 1, 2, ... rows; `[]` for none. Default: estimated.'
          default: null
        spikes:
          $ref: '#/components/schemas/Spikes'
          default: keep
      additionalProperties: false
    NoiseSummary:
      type: object
      description: The noise that a fit used.
      required:
      - model
      - scale
      - correlation
      properties:
        model:
          $ref: '#/components/schemas/Model'
        scale:
          type: number
          format: double
          description: The factor on the noise sd of counts, or on `sigma`. With neither, the typical sd itself.
        correlation:
          type: array
          items:
            type: number
            format: double
          description: At lags of 1, 2, ... rows.
    Numbers:
      type: array
      items:
        type:
        - number
        - 'null'
        format: double
      description: An array of numbers, in which `null` is a missing one.
    Page_Dataset:
      type: object
      description: Part of a list, newest first.
      required:
      - items
      - next
      properties:
        items:
          type: array
          items:
            type: object
            description: A stored scan.
            required:
            - id
            - points
            - title
            - created
            properties:
              id:
                type: string
                description: A hash of the scan as read, with its `meta`. Give it as `dataset` in any job.
              points:
                type: integer
                format: int64
              title:
                type:
                - string
                - 'null'
                description: The start of `meta.title`.
              created:
                type: string
                format: date-time
        next:
          type:
          - integer
          - 'null'
          format: int64
          description: The `cursor` that gives the next page; `null` on the last.
    Page_Job:
      type: object
      description: Part of a list, newest first.
      required:
      - items
      - next
      properties:
        items:
          type: array
          items:
            type: object
            description: 'A request that was accepted with `Prefer: respond-async`.'
            required:
            - id
            - kind
            - format
            - status
            - progress
            - error
            - created
            - started
            - ended
            properties:
              id:
                type: string
              kind:
                type: string
                description: The last part of the route that it was sent to.
              format:
                $ref: '#/components/schemas/Format'
                description: The form of its result.
              status:
                $ref: '#/components/schemas/JobStatus'
              progress:
                type: number
                format: double
                description: The share of the work that is done, from 0 to 1.
              error:
                oneOf:
                - $ref: '#/components/schemas/Problem'
                  description: Why it failed.
                - type: 'null'
              created:
                type: string
                format: date-time
              started:
                type:
                - string
                - 'null'
                format: date-time
              ended:
                type:
                - string
                - 'null'
                format: date-time
        next:
          type:
          - integer
          - 'null'
          format: int64
          description: The `cursor` that gives the next page; `null` on the last.
    PerRow:
      oneOf:
      - type: number
        format: double
      - $ref: '#/components/schemas/Numbers'
      description: One number for every row, or an array with a number for each.
    PosteriorOptions:
      type: object
      properties:
        at:
          oneOf:
          - $ref: '#/components/schemas/Numbers'
            description: 'Positions to report at. Default: the scan''s own rows, in the caller''s order, left-out rows too.'
          - type: 'null'
          default: null
        level:
          type: number
          format: double
          description: The probability in the band.
          default: 0.95
        samples:
          type: integer
          description: How many constrained realisations to draw.
          default: 0
          minimum: 0
        seed:
          type:
          - integer
          - 'null'
          format: int64
          description: 'The seed of the draws. Default: from a hash of the input.'
          default: null
          minimum: 0
        solver:
          $ref: '#/components/schemas/Solver'
          default: auto
        include:
          type: array
          items:
            $ref: '#/components/schemas/Include'
          description: Extras to add to the reply.
          default: []
    PriorKind:
      type: string
      description: '`auto`: adaptive splines, and the line model where it helps. `spline`: splines alone, the fastest.'
      enum:
      - auto
      - spline
    PriorOptions:
      type: object
      description: What is assumed of the signal.
      properties:
        kind:
          $ref: '#/components/schemas/PriorKind'
          default: auto
      additionalProperties: false
    Problem:
      type: object
      description: An error as callers see it (RFC 9457).
      required:
      - status
      - title
      - detail
      - code
      properties:
        status:
          type: integer
          format: int32
          minimum: 0
        title:
          type: string
        detail:
          type: string
          description: The cause, and the way out.
        code:
          $ref: '#/components/schemas/Code'
        field:
          type:
          - string
          - 'null'
          description: The request field at fault.
    Provenance:
      type: object
      description: What it takes to get the same reply again.
      required:
      - version
      - seed
      - sha256
      properties:
        version:
          type: string
        seed:
          type: integer
          format: int64
          minimum: 0
        sha256:
          type: string
          description: The SHA-256 of the input's numbers, in hexadecimal.
    Readiness:
      type: object
      required:
      - status
      - store
      properties:
        status:
          type: string
          enum:
          - starting
          - ready
          - draining
        store:
          type: string
          enum:
          - up
          - down
    Record:
      type: object
      description: What every reply says about its input.
      required:
      - warnings
      - excluded
      - meta
      - provenance
      properties:
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Warning'
        excluded:
          $ref: '#/components/schemas/Excluded'
        meta:
          type: object
          description: The request's `meta`, unchanged.
        source:
          oneOf:
          - $ref: '#/components/schemas/Source'
          - type: 'null'
        provenance:
          $ref: '#/components/schemas/Provenance'
    RepeatColumns:
      type: object
      properties:
        scans:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Numbers'
          description: 'The measurements: equally long arrays, one a scan.'
        x:
          oneOf:
          - $ref: '#/components/schemas/Numbers'
            description: 'The positions that `scans` share. Default: 0, 1, 2, ...'
          - type: 'null'
        sigmas:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/PerRow'
          description: 'For each scan, its standard deviation: one number, or one for each row.'
        datasets:
          type:
          - array
          - 'null'
          items:
            type: string
          description: The ids of stored scans, in place of `scans`.
    RepeatFields:
      allOf:
      - $ref: '#/components/schemas/RepeatColumns'
      - $ref: '#/components/schemas/Selection'
      - $ref: '#/components/schemas/Common'
      description: 'Repeated scans: arrays, stored datasets, several files, or one file with a column for each.'
    Repeats:
      allOf:
      - $ref: '#/components/schemas/RepeatFields'
      - $ref: '#/components/schemas/RepeatsOptions'
      description: Compares repeated scans, describes their noise, and merges them into one scan with true errors.
    RepeatsExtra:
      type: string
      enum:
      - ranks
    RepeatsNoise:
      type: object
      properties:
        variance_ratio:
          type:
          - number
          - 'null'
          format: double
          description: The variance between the scans over what counting or `sigmas` give; `null` with neither.
        lag1:
          type:
          - number
          - 'null'
          format: double
          description: The correlation of the noise in neighbouring rows.
        period:
          type:
          - number
          - 'null'
          format: double
          description: The period, in rows, with which that correlation varies.
    RepeatsOptions:
      type: object
      properties:
        holdout:
          type:
          - integer
          - 'null'
          description: 'For counts: denoise the sum of this many scans from the start, and test the result against the rest.'
          default: null
          minimum: 0
        include:
          type: array
          items:
            $ref: '#/components/schemas/RepeatsExtra'
          description: Extras to add to the reply.
          default: []
        seed:
          type:
          - integer
          - 'null'
          format: int64
          description: 'The seed of the test for drift and of the plot''s simulated noise. Default: from a hash of the input.'
          default: null
          minimum: 0
    RepeatsReply:
      allOf:
      - $ref: '#/components/schemas/Record'
      - type: object
        required:
        - summary
        - exchangeable
        - p_value
        - drifting
        - scans
        - differences
        - noise
        - merged
        - spikes
        properties:
          summary:
            type: string
            description: The findings and their sizes, in plain words.
          exchangeable:
            type: boolean
            description: Whether the scans differ by noise alone, at the 1% level.
          p_value:
            type: number
            format: double
          drifting:
            type: boolean
            description: Whether they change steadily with their order. It takes about seven scans to tell.
          scans:
            type: array
            items:
              $ref: '#/components/schemas/ScanReport'
          shape_difference:
            oneOf:
            - $ref: '#/components/schemas/ShapeDifference'
              description: How much they differ once they are on one scale; `null` if no such difference shows.
            - type: 'null'
          differences:
            type: array
            items:
              $ref: '#/components/schemas/Difference'
            description: The stretches in which they differ most plainly, by position.
          noise:
            $ref: '#/components/schemas/RepeatsNoise'
          merged:
            $ref: '#/components/schemas/Merged'
          spikes:
            type: array
            items:
              type: array
              items:
                type: integer
                minimum: 0
            description: The scan and row of each value that was left out of `merged` as a spike.
          ranks:
            type:
            - array
            - 'null'
            items:
              $ref: '#/components/schemas/Numbers'
            description: For each scan, its rank in each row of `merged`.
          holdout:
            oneOf:
            - $ref: '#/components/schemas/Holdout'
            - type: 'null'
      description: How repeated scans compare, and their merged scan. Scans and rows count from 0.
    Residuals:
      type: object
      description: For each row of the scan; `null` where it was left out.
      required:
      - noise_sd
      - residuals
      properties:
        noise_sd:
          $ref: '#/components/schemas/Numbers'
        residuals:
          $ref: '#/components/schemas/Numbers'
          description: (y − fit) / noise sd.
    Scan:
      type: object
      description: A scan as read, in the caller's order.
      required:
      - x
      - y
      - meta
      properties:
        x:
          $ref: '#/components/schemas/Numbers'
        y:
          $ref: '#/components/schemas/Numbers'
        sigma:
          oneOf:
          - $ref: '#/components/schemas/Numbers'
          - type: 'null'
        exposure:
          oneOf:
          - $ref: '#/components/schemas/Numbers'
          - type: 'null'
        gain:
          oneOf:
          - $ref: '#/components/schemas/Numbers'
          - type: 'null'
        mask:
          type:
          - array
          - 'null'
          items:
            type: boolean
        meta:
          type: object
        source:
          oneOf:
          - $ref: '#/components/schemas/Source'
          - type: 'null'
    ScanFields:
      allOf:
      - $ref: '#/components/schemas/Columns'
      - $ref: '#/components/schemas/Selection'
      - $ref: '#/components/schemas/Common'
      description: 'A scan: arrays, a stored dataset, or a data file as the body.'
    ScanReport:
      type: object
      required:
      - mean_rank
      - scale
      - scale_sd
      - outlier
      - excluded
      properties:
        mean_rank:
          type: number
          format: double
          description: 1 is the highest in a row, and ties share their ranks.
        scale:
          type: number
          format: double
          description: Relative to the median scan.
        scale_sd:
          type: number
          format: double
        outlier:
          type: boolean
          description: Whether it stands apart from the other scans, in scale or in shape.
        excluded:
          $ref: '#/components/schemas/Excluded'
        source:
          oneOf:
          - $ref: '#/components/schemas/Source'
          - type: 'null'
    Selection:
      type: object
      description: Which part of a file to read. What is left out follows the format's conventions.
      properties:
        scan:
          oneOf:
          - $ref: '#/components/schemas/Choice'
            description: 'Which scan of a file to read: its name, its number, or `last`.'
          - type: 'null'
        x_column:
          oneOf:
          - $ref: '#/components/schemas/Choice'
            description: 'The file''s column of positions: a label, a number from 1, or `none` to count the rows.'
          - type: 'null'
        y_column:
          oneOf:
          - $ref: '#/components/schemas/Choice'
            description: 'The file''s column of measurements: a label, or a number from 1.'
          - type: 'null'
        sigma_column:
          oneOf:
          - $ref: '#/components/schemas/Choice'
            description: 'The file''s column of standard deviations: a label, a number from 1, or `none`.'
          - type: 'null'
        exposure_column:
          oneOf:
          - $ref: '#/components/schemas/Choice'
            description: 'The file''s column of counting times or monitor counts: a label, or a number from 1.'
          - type: 'null'
    ShapeDifference:
      type: object
      description: What is left between the scans once their noise is taken out.
      required:
      - size
      - over_noise
      properties:
        size:
          type: number
          format: double
          description: Its rms, as a share of the signal's.
        over_noise:
          type: number
          format: double
          description: Its rms, in units of one scan's noise.
    Solver:
      type: string
      description: 'How a covariance is solved: `dense` takes any, `sparse` is linear in the points, and `auto` picks the cheaper.'
      enum:
      - auto
      - dense
      - sparse
    Source:
      type: object
      description: What was read from a file.
      required:
      - format
      - y_column
      properties:
        format:
          type: string
        scan:
          type:
          - string
          - 'null'
        x_column:
          type:
          - string
          - 'null'
        y_column:
          type: string
        sigma_column:
          type:
          - string
          - 'null'
        exposure_column:
          type:
          - string
          - 'null'
    Spikes:
      type: string
      description: Whether rows that stand far out alone, such as cosmic rays and hot pixels, are kept as data or left out.
      enum:
      - keep
      - remove
    Warning:
      type: object
      required:
      - code
      - message
      properties:
        code:
          $ref: '#/components/schemas/Caveat'
        message:
          type: string
  responses:
    Problem:
      description: A refusal or a failure. A 503 has `Retry-After`, and the same request may succeed later.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
  securitySchemes:
    key:
      type: http
      scheme: bearer
tags:
- name: analysis
  description: 'Answered directly, or later with `Prefer: respond-async`'
- name: datasets
  description: Scans that are uploaded once and named by id
- name: jobs
  description: Requests that were accepted to be run later
- name: operation
  description: For probes and monitors; these need no key
