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
          description: Metrics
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
          - svg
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
            example:
              requests:
              - y:
                - 4
                - 7
                - 21
                - 48
                - 23
                - 6
                - 5
              - y:
                - 5
                - 6
                - 19
                - 52
                - 20
                - 8
                - 4
                level: 0.68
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
            image/svg+xml:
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
  /v1/compare:
    post:
      tags:
      - analysis
      summary: 'Compares models of a scan by their evidence: Bayes factors, and the probability of each.'
      operationId: compare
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
          - svg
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
              $ref: '#/components/schemas/Compare'
            example:
              y:
              - 0.1
              - 0.9
              - 1.1
              - 0.2
              - -0.8
              - -1.0
              - -0.3
              - 0.7
              sigma: 0.2
              models:
              - name: wave
                signal:
                  kind: cosine
                  amplitude: 1
                  period:
                    between:
                    - 3
                    - 12
              - name: noise
                signal:
                  kind: diagonal
                  variance: 1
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
                $ref: '#/components/schemas/CompareReply'
            text/csv:
              schema:
                type: string
            image/svg+xml:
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
            example:
              x:
              - 24.0
              - 24.5
              - 25.0
              - 25.5
              - 26.0
              y:
              - 7
              - 21
              - 48
              - 23
              - 6
              meta:
                title: Anatase (101)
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
  /v1/deblend:
    post:
      tags:
      - analysis
      summary: 'Deblends a scan: the joint posterior of the components that sum to it, under covariances that you give.'
      operationId: deblend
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
          - svg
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
              $ref: '#/components/schemas/Deblend'
            example:
              y:
              - 0.1
              - 1.3
              - 0.4
              - 1.9
              - 1.1
              - 2.4
              - 1.4
              - 3.0
              sigma: 0.1
              components:
              - name: trend
                signal:
                  kind: squared_exponential
                  amplitude: 2
                  length_scale: 8
              - name: ripple
                signal:
                  kind: cosine
                  amplitude: 1
                  period: 2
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
                $ref: '#/components/schemas/DeblendReply'
            text/csv:
              schema:
                type: string
            image/svg+xml:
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
          - svg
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
            example:
              y:
              - 11
              - 9
              - 12
              - 8
              - 14
              - 25
              - 61
              - 118
              - 152
              - 121
              - 57
              - 22
              - 13
              - 10
              - null
              - 12
              - 9
              samples: 1
              include:
              - residuals
              measure:
              - kind: peak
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
            image/svg+xml:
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
          - csv
          - svg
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
            example:
              scans:
              - - 11
                - 9
                - 25
                - 61
                - 118
                - 57
                - 22
                - 10
              - - 8
                - 12
                - 21
                - 66
                - 109
                - 63
                - 27
                - 9
              - - 10
                - 13
                - 28
                - 55
                - 124
                - 59
                - 19
                - 12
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
            text/csv:
              schema:
                type: string
            image/svg+xml:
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
  /v1/simulate:
    post:
      tags:
      - analysis
      summary: Simulates random fields of a covariance that you give, and mock data from them.
      operationId: simulate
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
          - svg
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
              $ref: '#/components/schemas/Simulate'
            example:
              size: 16
              signal:
                kind: matern
                nu: 1.5
                amplitude: 1
                length_scale: 4
              seed: 1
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
                $ref: '#/components/schemas/SimulateReply'
            text/csv:
              schema:
                type: string
            image/svg+xml:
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
  /v1/wiener:
    post:
      tags:
      - analysis
      summary: 'Wiener-filters a scan: the exact posterior, and constrained realisations, under a covariance that you give.'
      operationId: wiener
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
          - svg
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
              $ref: '#/components/schemas/Wiener'
            example:
              y:
              - 0.1
              - 0.9
              - 1.1
              - null
              - -0.8
              - -1.0
              - -0.3
              - 0.7
              sigma: 0.2
              signal:
                kind: matern
                nu: 2.5
              samples: 1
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
                $ref: '#/components/schemas/WienerReply'
            text/csv:
              schema:
                type: string
            image/svg+xml:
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
components:
  schemas:
    Auto:
      type: string
      enum:
      - auto
    AxisName:
      type: string
      enum:
      - x
      - y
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
        log:
          type: array
          items:
            $ref: '#/components/schemas/AxisName'
          description: The axes of an SVG plot that are logarithmic.
          default: []
    BatchOutcome:
      anyOf:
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
    BlendComponent:
      type: object
      required:
      - name
      - signal
      properties:
        name:
          type: string
        signal:
          $ref: '#/components/schemas/Covariance'
          description: Its covariance. Parameters that are left out, or given a range, are fitted by maximum evidence.
        mean:
          anyOf:
          - $ref: '#/components/schemas/PerRow'
            description: 'Its prior mean: a number, or one for each of its points. Default 0.'
          - type: 'null'
        size:
          type:
          - integer
          - 'null'
          description: 'Gives it a grid of its own, 0 ... size − 1. Default: it lives on the scan''s x.'
          minimum: 0
        placements:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Placement'
          description: 'With `size`: where it falls on the scan''s rows. Default: once, from row 0.'
      additionalProperties: false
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
    Choice:
      anyOf:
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
          anyOf:
          - $ref: '#/components/schemas/Numbers'
            description: The measurements. Needed, unless there is a file or a `dataset`.
          - type: 'null'
        x:
          anyOf:
          - $ref: '#/components/schemas/Numbers'
            description: 'The positions, in any order, spacing and unit. Default: 0, 1, 2, ...'
          - type: 'null'
        sigma:
          anyOf:
          - $ref: '#/components/schemas/PerRow'
            description: 'The standard deviation of `y`: one number, or one for each row.'
          - type: 'null'
        exposure:
          anyOf:
          - $ref: '#/components/schemas/PerRow'
            description: 'Counting time or monitor: one number, or one for each row. Replies give the signal per unit exposure.'
          - type: 'null'
        gain:
          anyOf:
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
    Compare:
      allOf:
      - $ref: '#/components/schemas/ScanFields'
      - $ref: '#/components/schemas/CompareOptions'
      - type: object
        description: What a caller may ask of any plot.
        properties:
          log:
            type: array
            items:
              $ref: '#/components/schemas/AxisName'
            description: The axes of an SVG plot that are logarithmic.
            default: []
      description: 'Compares models of a scan by their evidence: Bayes factors, and the probability of each.'
    CompareOptions:
      type: object
      required:
      - models
      properties:
        models:
          type: array
          items:
            $ref: '#/components/schemas/ComparedModel'
          description: Each parameter of a model is a number, or a range with a prior, which is integrated over.
        noise:
          anyOf:
          - $ref: '#/components/schemas/Covariance'
            description: 'The noise of the models that give none. Default: sigma².'
          - type: 'null'
        seed:
          type:
          - integer
          - 'null'
          format: int64
          description: 'The seed of the integration. Default: from a hash of the input.'
          minimum: 0
        solver:
          $ref: '#/components/schemas/Solver'
    CompareReply:
      allOf:
      - $ref: '#/components/schemas/Record'
      - type: object
        required:
        - models
        properties:
          models:
            type: array
            items:
              $ref: '#/components/schemas/ModelEvidence'
            description: In the request's order.
    ComparedModel:
      type: object
      required:
      - name
      - signal
      properties:
        name:
          type: string
        signal:
          $ref: '#/components/schemas/Covariance'
        mean:
          anyOf:
          - $ref: '#/components/schemas/PerRow'
            description: 'The signal''s prior mean: a number, or one for each row. Default 0.'
          - type: 'null'
        noise:
          anyOf:
          - $ref: '#/components/schemas/Covariance'
            description: The covariance of the noise in y.
          - type: 'null'
        probability:
          type:
          - number
          - 'null'
          format: double
          description: Its prior probability, up to a common factor. Give one for every model, or for none to make them equal.
      additionalProperties: false
    Covariance:
      type: object
      description: A covariance. Each `kind` has fields of its own. A parameter that is left out is fitted.
      required:
      - kind
      properties:
        kind:
          $ref: '#/components/schemas/CovarianceKind'
        amplitude:
          anyOf:
          - $ref: '#/components/schemas/Parameter'
            description: The sd at each point, in the kinds that are functions of x. `gibbs` also takes a table.
          - type: 'null'
        length_scale:
          anyOf:
          - $ref: '#/components/schemas/Parameter'
            description: In x's unit. `gibbs` also takes a table.
          - type: 'null'
        nu:
          type:
          - number
          - 'null'
          format: double
          description: 'For `matern`: 0.5, 1.5 or 2.5.'
        power:
          anyOf:
          - $ref: '#/components/schemas/Parameter'
            description: |-
              For `powered_exponential` and `cauchy`, an exponent of at most 2. For `spectrum`, an array with a power for
              each frequency, in the order of an FFT.
          - type: 'null'
        decay:
          anyOf:
          - $ref: '#/components/schemas/Parameter'
            description: 'For `cauchy`: the exponent of its tail.'
          - type: 'null'
        period:
          anyOf:
          - $ref: '#/components/schemas/Parameter'
            description: For `cosine`, in x's unit.
          - type: 'null'
        variance:
          anyOf:
          - $ref: '#/components/schemas/Parameter'
            description: For `diagonal`. It may be an array, with a number for each row.
          - type: 'null'
        from:
          type:
          - number
          - 'null'
          format: double
          description: 'For `localized`: where its window opens.'
        to:
          type:
          - number
          - 'null'
          format: double
          description: 'For `localized`: where its window closes.'
        edge:
          anyOf:
          - $ref: '#/components/schemas/Parameter'
            description: 'For `localized`: the width of the window''s edges.'
          - type: 'null'
        of:
          anyOf:
          - $ref: '#/components/schemas/Parts'
            description: For `localized`, a covariance. For `sum`, a list of them.
          - type: 'null'
      additionalProperties: false
    CovarianceKind:
      type: string
      enum:
      - matrix
      - diagonal
      - spectrum
      - squared_exponential
      - matern
      - powered_exponential
      - cauchy
      - cosine
      - gibbs
      - localized
      - sum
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
    Deblend:
      allOf:
      - $ref: '#/components/schemas/ScanFields'
      - $ref: '#/components/schemas/PosteriorOptions'
      - $ref: '#/components/schemas/DeblendOptions'
      - type: object
        description: What a caller may ask of any plot.
        properties:
          log:
            type: array
            items:
              $ref: '#/components/schemas/AxisName'
            description: The axes of an SVG plot that are logarithmic.
            default: []
      description: 'Deblends a scan: the joint posterior of the components that sum to it, under covariances that you give.'
    DeblendOptions:
      type: object
      required:
      - components
      properties:
        components:
          type: array
          items:
            $ref: '#/components/schemas/BlendComponent'
          description: The signals that sum to the scan.
        noise:
          anyOf:
          - $ref: '#/components/schemas/Covariance'
            description: 'The covariance of the noise in y. Default: sigma², or with no sigma one fitted variance.'
          - type: 'null'
    DeblendReply:
      allOf:
      - $ref: '#/components/schemas/Summary'
      - type: object
        required:
        - components
        - total
        properties:
          components:
            type: array
            items:
              $ref: '#/components/schemas/Deblended'
            description: In the request's order. Draw k of each of them, and of `total`, is one joint draw.
          total:
            $ref: '#/components/schemas/Reported'
            description: Their sum, as the scan sees it.
    Deblended:
      allOf:
      - $ref: '#/components/schemas/Reported'
      - type: object
        required:
        - name
        - signal
        properties:
          name:
            type: string
          signal:
            $ref: '#/components/schemas/Covariance'
            description: Its covariance, with fitted values filled in and without its arrays.
    Decomposition:
      type: object
      required:
      - lines
      - background
      properties:
        lines:
          type: array
          items:
            $ref: '#/components/schemas/LineEstimates'
          description: By position, overlapping ones too.
        line_shape:
          anyOf:
          - $ref: '#/components/schemas/LineShape'
            description: What the lines share; `null` if there are none.
          - type: 'null'
        background:
          $ref: '#/components/schemas/Curve'
          description: What lies beneath the lines.
    Denoise:
      allOf:
      - $ref: '#/components/schemas/ScanFields'
      - $ref: '#/components/schemas/PosteriorOptions'
      - $ref: '#/components/schemas/DenoiseOptions'
      - $ref: '#/components/schemas/MeasureOptions'
      - type: object
        description: What a caller may ask of any plot.
        properties:
          log:
            type: array
            items:
              $ref: '#/components/schemas/AxisName'
            description: The axes of an SVG plot that are logarithmic.
            default: []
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
      - anyOf:
        - $ref: '#/components/schemas/Residuals'
        - type: object
      - $ref: '#/components/schemas/Measured'
      - anyOf:
        - $ref: '#/components/schemas/Decomposition'
        - type: object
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
          data:
            anyOf:
            - $ref: '#/components/schemas/Scan'
              description: 'With `data` in `include`: the scan as it was read.'
            - type: 'null'
          noise:
            $ref: '#/components/schemas/NoiseSummary'
          prior:
            $ref: '#/components/schemas/PriorOptions'
            description: The prior that was used, with fitted values filled in.
          diagnostics:
            $ref: '#/components/schemas/Diagnostics'
    Density:
      type: string
      description: '`jeffreys` goes as 1/θ, and `maximum_entropy` as exp(−λθ) with the λ that gives its `mean`.'
      enum:
      - flat
      - jeffreys
      - maximum_entropy
    Diagnostics:
      allOf:
      - anyOf:
        - $ref: '#/components/schemas/Mixing'
        - type: object
      - type: object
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
          hypocrisy:
            type:
            - number
            - 'null'
            format: double
            description: For the `gibbs` prior, H at the reply's length scale and tolerance; `null` if a tolerance of 0 makes it infinite.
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
    Edge:
      type: object
      description: A step between two levels. What the scan does not show is `null`.
      required:
      - levels
      properties:
        position:
          anyOf:
          - $ref: '#/components/schemas/Estimate'
            description: Half way up the step.
          - type: 'null'
        inflection:
          anyOf:
          - $ref: '#/components/schemas/Estimate'
            description: Where it is steepest.
          - type: 'null'
        height:
          anyOf:
          - $ref: '#/components/schemas/Estimate'
            description: Negative if the signal falls with x.
          - type: 'null'
        width:
          anyOf:
          - $ref: '#/components/schemas/Estimate'
            description: From 10% to 90% of the step.
          - type: 'null'
        levels:
          type: array
          items:
            $ref: '#/components/schemas/Segment'
          description: The levels before and after the step, where they were taken.
    Estimate:
      type: object
      description: A number read off a posterior, with its interval at `level`.
      required:
      - mean
      - sd
      - lower
      - upper
      properties:
        mean:
          type: number
          format: double
        sd:
          type: number
          format: double
        lower:
          type: number
          format: double
        upper:
          type: number
          format: double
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
          anyOf:
          - $ref: '#/components/schemas/Curve'
            description: d signal / dx.
          - type: 'null'
        simultaneous:
          anyOf:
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
    GaussianDiagnostics:
      type: object
      required:
      - log_evidence
      - prior_chi2
      - solver
      properties:
        log_evidence:
          type: number
          format: double
          description: ln p(y), with any fitted parameters at their best values.
        prior_chi2:
          type: number
          format: double
          description: The χ² of y about the prior mean, under signal and noise together, per row. It is near 1 if they suit the data.
        solver:
          $ref: '#/components/schemas/Solver'
          description: The one that ran.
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
    HypocrisyOptions:
      type: object
      description: How far the length scale may vary along x. The defaults are those of Hogg, Mullen and Levin.
      properties:
        tolerance:
          $ref: '#/components/schemas/Tolerance'
          description: τ², in the square of x's unit. 0 holds the length scale constant, and `auto` infers it by MCMC.
          default: 0.0001
        slope:
          type: number
          format: double
          description: A, in V(D) = A·D + exp(nD²/2) − 1.
          default: 1.0
        exponent:
          type: number
          format: double
          description: n, in the same.
          default: 2.0
      additionalProperties: false
    Include:
      type: string
      enum:
      - derivative
      - simultaneous
      - residuals
      - covariance
      - lines
      - data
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
          anyOf:
          - $ref: '#/components/schemas/Source'
            description: What a request with the same options would read.
          - type: 'null'
        problem:
          anyOf:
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
          anyOf:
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
    LineEstimates:
      type: object
      required:
      - position
      - height
      - fwhm
      - area
      properties:
        position:
          $ref: '#/components/schemas/Estimate'
          description: Of the line's top; with a twin, of Kα₁.
        height:
          $ref: '#/components/schemas/Estimate'
          description: Above the background, and negative for a dip.
        fwhm:
          $ref: '#/components/schemas/Estimate'
          description: The full width at half maximum.
        area:
          $ref: '#/components/schemas/Estimate'
          description: With the whole of its tails, and its twin.
    LineShape:
      type: object
      description: The lines' pseudo-Voigt, in the middle of the scan.
      required:
      - lorentzian
      - asymmetry
      - twin
      - misfit
      properties:
        lorentzian:
          type: number
          format: double
          description: 'The Lorentzian share: 0 for a Gaussian and 1 for a Lorentzian.'
        asymmetry:
          type: number
          format: double
          description: By what share the tail toward higher x is wider than the line, and the other narrower.
        twin:
          type: boolean
          description: Whether each line has a Kα₂ twin.
        twin_height:
          type:
          - number
          - 'null'
          format: double
          description: The twin's height, over its line's.
        misfit:
          type: number
          format: double
          description: The rms misfit near the lines that noise does not explain, as a share of their height. The errors allow for it.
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
          anyOf:
          - $ref: '#/components/schemas/Source'
            description: What would be read if it were chosen.
          - type: 'null'
        problem:
          anyOf:
          - $ref: '#/components/schemas/Problem'
            description: Why it could not be read as it is.
          - type: 'null'
    Measure:
      type: object
      required:
      - kind
      properties:
        kind:
          $ref: '#/components/schemas/MeasureKind'
        from:
          type:
          - number
          - 'null'
          format: double
          description: 'One end of the window. Default: the start of the scan.'
        to:
          type:
          - number
          - 'null'
          format: double
          description: Its other end. With both ends given, a `peak` is taken above the straight line through the signal there.
        dip:
          type: boolean
          description: Look for peaks that point downward.
        precision:
          type: object
          description: 'The sd wanted of any of the estimates, such as `{"position": 0.01}`.'
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
      additionalProperties: false
    MeasureKind:
      type: string
      description: The most prominent `peak`, all significant `peaks`, the largest `edge`, or the `integral` over the window.
      enum:
      - peak
      - peaks
      - edge
      - integral
    MeasureOptions:
      type: object
      properties:
        measure:
          type: array
          items:
            $ref: '#/components/schemas/WordOrMeasure'
          description: 'What to measure on the curve. A bare word, such as `peak`, stands for `{"kind": "peak"}`.'
          default: []
        next:
          type: integer
          description: |-
            How many positions to suggest, at which one more point each would best reduce the uncertainty of what is
            measured, or of the whole curve.
          default: 0
          minimum: 0
    Measured:
      type: object
      description: What `measure` and `next` add to a reply.
      properties:
        measurements:
          type: array
          items:
            $ref: '#/components/schemas/Measurement'
          description: In the order of `measure`.
        next:
          type: array
          items:
            type: number
            format: double
          description: Where to measure next, the best position first.
    Measurement:
      allOf:
      - $ref: '#/components/schemas/Outcome'
      - anyOf:
        - $ref: '#/components/schemas/Verdict'
        - type: object
      - type: object
        required:
        - kind
        - from
        - to
        properties:
          kind:
            $ref: '#/components/schemas/MeasureKind'
          from:
            type: number
            format: double
            description: 'The window that was used: the part of the one asked for that the scan covers.'
          to:
            type: number
            format: double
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
    Mixing:
      type: object
      description: How well the chains have explored ln τ².
      required:
      - r_hat
      - effective_samples
      properties:
        r_hat:
          type: number
          format: double
          description: Split R̂, which is 1 once the chains agree.
        effective_samples:
          type: number
          format: double
          description: How many independent draws the chains are worth.
    MockNoise:
      anyOf:
      - $ref: '#/components/schemas/Covariance'
      - $ref: '#/components/schemas/NamedNoise'
      description: A covariance, or "poisson".
    Model:
      type: string
      description: The kind of noise. `auto` tells counts from Gaussian noise; `anscombe` is Gaussian, with variance ¼, on √(y + ⅜).
      enum:
      - auto
      - poisson
      - gaussian
      - anscombe
    ModelEvidence:
      type: object
      required:
      - name
      - log_evidence
      - log_evidence_error
      - log_bayes_factor
      - probability
      properties:
        name:
          type: string
        log_evidence:
          type: number
          format: double
          description: ln p(y | model).
        log_evidence_error:
          type: number
          format: double
          description: 'The standard error of its integral: 0 if no parameter has a range.'
        log_bayes_factor:
          type: number
          format: double
          description: Against the model with the highest evidence, so never above 0.
        probability:
          type: number
          format: double
          description: p(model | y).
    NamedNoise:
      type: string
      enum:
      - poisson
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
    Outcome:
      anyOf:
      - allOf:
        - $ref: '#/components/schemas/Peak'
        - type: object
          required:
          - found
          properties:
            found:
              type: boolean
      - allOf:
        - $ref: '#/components/schemas/Edge'
        - type: object
          required:
          - found
          properties:
            found:
              type: boolean
      - type: object
        description: Every significant peak, by position.
        required:
        - peaks
        properties:
          peaks:
            type: array
            items:
              $ref: '#/components/schemas/Peak'
      - type: object
        description: The integral of the signal. `null` if the scan does not reach the window.
        required:
        - value
        properties:
          value:
            anyOf:
            - $ref: '#/components/schemas/Estimate'
            - type: 'null'
      - type: object
        description: No peak or edge stands out from the noise.
        required:
        - found
        properties:
          found:
            type: boolean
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
                anyOf:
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
    Parameter:
      anyOf:
      - type: number
        format: double
      - $ref: '#/components/schemas/ParameterRange'
      - $ref: '#/components/schemas/Numbers'
      - $ref: '#/components/schemas/ProfileTable'
      description: A number, or a range within which it is fitted or integrated over. Some parameters also take an array or a table.
    ParameterRange:
      type: object
      description: The range of a parameter, and its prior there.
      required:
      - between
      properties:
        between:
          type: array
          items:
            type: number
            format: double
          description: The lowest and the highest value.
        prior:
          $ref: '#/components/schemas/Density'
        mean:
          type:
          - number
          - 'null'
          format: double
          description: 'For `maximum_entropy`: the prior''s mean.'
    Parts:
      anyOf:
      - $ref: '#/components/schemas/Covariance'
      - type: array
        items:
          $ref: '#/components/schemas/Covariance'
      description: One covariance, or a list of them.
    Peak:
      type: object
      description: A peak above its base. What the scan does not show is `null`.
      required:
      - overlapped
      - base
      properties:
        position:
          anyOf:
          - $ref: '#/components/schemas/Estimate'
            description: The middle of the chord at half height.
          - type: 'null'
        top:
          anyOf:
          - $ref: '#/components/schemas/Estimate'
            description: Where it is highest.
          - type: 'null'
        centroid:
          anyOf:
          - $ref: '#/components/schemas/Estimate'
            description: Its centre of mass.
          - type: 'null'
        height:
          anyOf:
          - $ref: '#/components/schemas/Estimate'
            description: Negative for a dip, as is the area.
          - type: 'null'
        fwhm:
          anyOf:
          - $ref: '#/components/schemas/Estimate'
          - type: 'null'
        area:
          anyOf:
          - $ref: '#/components/schemas/Estimate'
          - type: 'null'
        overlapped:
          type: boolean
          description: A neighbour rises before this peak has come down, so its base is a valley and it is larger than measured.
        base:
          $ref: '#/components/schemas/Segment'
          description: The line that it is measured from.
        chord:
          anyOf:
          - $ref: '#/components/schemas/Segment'
            description: The chord at half height.
          - type: 'null'
    PerRow:
      anyOf:
      - type: number
        format: double
      - $ref: '#/components/schemas/Numbers'
      description: One number for every row, or an array with a number for each.
    Placement:
      type: object
      description: Adds weight × component to the rows from `offset` on.
      required:
      - offset
      properties:
        offset:
          type: integer
          format: int64
          description: The row, from 0, on which the component's first point falls. What falls outside the scan is not seen.
        weight:
          type: number
          format: double
      additionalProperties: false
    PosteriorOptions:
      type: object
      properties:
        at:
          anyOf:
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
      description: |-
        `auto`: adaptive splines, and the line model where it helps. `spline`: splines alone, the fastest.
        `gibbs`: the method of Hogg, Mullen and Levin (2012).
      enum:
      - auto
      - spline
      - gibbs
    PriorOptions:
      type: object
      description: What is assumed of the signal.
      properties:
        kind:
          $ref: '#/components/schemas/PriorKind'
          default: auto
        length_scale:
          anyOf:
          - $ref: '#/components/schemas/Profile'
            description: 'For `gibbs`: ℓ in x''s unit, as a number or a table. Default: fitted.'
          - type: 'null'
          default: null
        amplitude:
          anyOf:
          - $ref: '#/components/schemas/Profile'
            description: 'For `gibbs`: the signal''s sd, or for counts that of its square root, as a number or a table. Default: fitted.'
          - type: 'null'
          default: null
        mean:
          type:
          - number
          - 'null'
          format: double
          description: 'For `gibbs`: the signal''s mean, or for counts that of its square root. Default: fitted.'
          default: null
        hypocrisy:
          anyOf:
          - $ref: '#/components/schemas/HypocrisyOptions'
            description: For `gibbs`.
          - type: 'null'
          default: null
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
    Profile:
      anyOf:
      - type: number
        format: double
      - $ref: '#/components/schemas/ProfileTable'
      description: One number for every x, or a table.
    ProfileTable:
      type: object
      description: Positive values at rising positions. Their log is linear between the positions, and constant beyond them.
      required:
      - x
      - value
      properties:
        x:
          type: array
          items:
            type: number
            format: double
        value:
          type: array
          items:
            type: number
            format: double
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
          anyOf:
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
          anyOf:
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
      - type: object
        description: What a caller may ask of any plot.
        properties:
          log:
            type: array
            items:
              $ref: '#/components/schemas/AxisName'
            description: The axes of an SVG plot that are logarithmic.
            default: []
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
            anyOf:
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
            anyOf:
            - $ref: '#/components/schemas/Holdout'
            - type: 'null'
      description: How repeated scans compare, and their merged scan. Scans and rows count from 0.
    Reported:
      allOf:
      - $ref: '#/components/schemas/Curve'
      - $ref: '#/components/schemas/Extras'
      description: A curve, and what `include` adds to it.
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
          anyOf:
          - $ref: '#/components/schemas/Numbers'
          - type: 'null'
        exposure:
          anyOf:
          - $ref: '#/components/schemas/Numbers'
          - type: 'null'
        gain:
          anyOf:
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
          anyOf:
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
          anyOf:
          - $ref: '#/components/schemas/Source'
          - type: 'null'
    Segment:
      type: object
      description: A straight line between two points, for drawing.
      required:
      - x
      - y
      properties:
        x:
          type: array
          items:
            type: number
            format: double
        y:
          type: array
          items:
            type: number
            format: double
    Selection:
      type: object
      description: Which part of a file to read. What is left out follows the format's conventions.
      properties:
        scan:
          anyOf:
          - $ref: '#/components/schemas/Choice'
            description: 'Which scan of a file to read: its name, its number, or `last`.'
          - type: 'null'
        x_column:
          anyOf:
          - $ref: '#/components/schemas/Choice'
            description: 'The file''s column of positions: a label, a number from 1, or `none` to count the rows.'
          - type: 'null'
        y_column:
          anyOf:
          - $ref: '#/components/schemas/Choice'
            description: 'The file''s column of measurements: a label, or a number from 1.'
          - type: 'null'
        sigma_column:
          anyOf:
          - $ref: '#/components/schemas/Choice'
            description: 'The file''s column of standard deviations: a label, a number from 1, or `none`.'
          - type: 'null'
        exposure_column:
          anyOf:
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
    Simulate:
      allOf:
      - $ref: '#/components/schemas/SimulateOptions'
      - type: object
        description: What a caller may ask of any plot.
        properties:
          log:
            type: array
            items:
              $ref: '#/components/schemas/AxisName'
            description: The axes of an SVG plot that are logarithmic.
            default: []
      description: Simulates random fields of a covariance that you give, and mock data from them.
    SimulateOptions:
      type: object
      required:
      - signal
      properties:
        x:
          anyOf:
          - $ref: '#/components/schemas/Numbers'
            description: The positions, in any order and spacing.
          - type: 'null'
        size:
          type:
          - integer
          - 'null'
          description: 'In place of `x`: the positions 0 ... size − 1.'
          minimum: 0
        signal:
          $ref: '#/components/schemas/Covariance'
          description: The covariance of the Gaussian field Φ. Every parameter is a number.
        mean:
          anyOf:
          - $ref: '#/components/schemas/PerRow'
            description: A number, or one for each position. Default 0.
          - type: 'null'
        f_nl:
          type: number
          format: double
          description: The signal is mean + Φ + f_nl Φ². Default 0.
        samples:
          type:
          - integer
          - 'null'
          description: How many fields to draw. Default 1.
          minimum: 0
        seed:
          type:
          - integer
          - 'null'
          format: int64
          description: 'The seed of the draws. Default: from a hash of the positions, `mean` and `signal`.'
          minimum: 0
        noise:
          anyOf:
          - $ref: '#/components/schemas/MockNoise'
            description: 'Adds `data`: each sample with Gaussian noise of this covariance, or with "poisson" as counts.'
          - type: 'null'
        meta:
          type: object
          description: Any JSON object; comes back unchanged.
    SimulateReply:
      allOf:
      - $ref: '#/components/schemas/Record'
      - type: object
        required:
        - x
        - samples
        properties:
          x:
            $ref: '#/components/schemas/Numbers'
          samples:
            type: array
            items:
              $ref: '#/components/schemas/Numbers'
            description: One array a field.
          data:
            type:
            - array
            - 'null'
            items:
              $ref: '#/components/schemas/Numbers'
            description: 'With `noise`: mock data, one array for each of `samples`.'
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
    Summary:
      allOf:
      - anyOf:
        - $ref: '#/components/schemas/Residuals'
        - type: object
      - $ref: '#/components/schemas/Record'
      - type: object
        required:
        - noise
        - diagnostics
        properties:
          data:
            anyOf:
            - $ref: '#/components/schemas/Scan'
              description: 'With `data` in `include`: the scan as it was read.'
            - type: 'null'
          noise:
            $ref: '#/components/schemas/Covariance'
            description: The noise that was used, with fitted values filled in and without its arrays.
          diagnostics:
            $ref: '#/components/schemas/GaussianDiagnostics'
      description: What `wiener` and `deblend` both say beside their curves.
    Tolerance:
      anyOf:
      - type: number
        format: double
      - $ref: '#/components/schemas/Auto'
    Verdict:
      type: object
      description: Whether the `precision` asked for is reached.
      required:
      - enough
      properties:
        enough:
          type: boolean
        exposure_factor:
          type:
          - number
          - 'null'
          format: double
          description: The total counting, relative to now, that would reach it. `null` if more counting alone may never do so.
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
    Wiener:
      allOf:
      - $ref: '#/components/schemas/ScanFields'
      - $ref: '#/components/schemas/PosteriorOptions'
      - $ref: '#/components/schemas/WienerOptions'
      - type: object
        description: What a caller may ask of any plot.
        properties:
          log:
            type: array
            items:
              $ref: '#/components/schemas/AxisName'
            description: The axes of an SVG plot that are logarithmic.
            default: []
      description: 'Wiener-filters a scan: the exact posterior, and constrained realisations, under a covariance that you give.'
    WienerOptions:
      type: object
      required:
      - signal
      properties:
        signal:
          $ref: '#/components/schemas/Covariance'
          description: The signal's covariance. Parameters that are left out, or given a range, are fitted by maximum evidence.
        mean:
          anyOf:
          - $ref: '#/components/schemas/PerRow'
            description: 'The signal''s prior mean: a number, or one for each row. Default 0.'
          - type: 'null'
        noise:
          anyOf:
          - $ref: '#/components/schemas/Covariance'
            description: 'The covariance of the noise in y. Default: sigma², or with no sigma one fitted variance.'
          - type: 'null'
    WienerReply:
      allOf:
      - $ref: '#/components/schemas/Reported'
      - $ref: '#/components/schemas/Summary'
      - type: object
        required:
        - signal
        properties:
          signal:
            $ref: '#/components/schemas/Covariance'
            description: The signal's covariance, with fitted values filled in and without its arrays.
    WordOrMeasure:
      anyOf:
      - $ref: '#/components/schemas/MeasureKind'
      - $ref: '#/components/schemas/Measure'
      description: A kind of measurement alone, or with its options.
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
